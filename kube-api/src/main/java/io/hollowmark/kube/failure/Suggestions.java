package io.hollowmark.kube.failure;

import java.util.Collection;
import java.util.Comparator;
import java.util.Optional;
import java.util.TreeSet;
import java.util.stream.IntStream;

/** Finds the valid word that a misspelt one most likely meant. */
public final class Suggestions {
  private Suggestions() {}

  /** Returns {@code (did you mean "x"?)} or, when nothing is near, the list of valid words. */
  public static String hint(String word, Collection<String> valid) {
    return nearest(word, valid)
        .map(Suggestions::hint)
        .orElseGet(
            () ->
                valid.isEmpty()
                    ? "(none is allowed here)"
                    : "(valid: " + String.join(", ", new TreeSet<>(valid)) + ")");
  }

  public static String hint(String meant) {
    return "(did you mean \"" + meant + "\"?)";
  }

  /** Empty when none is near. */
  public static Optional<String> nearest(String word, Collection<String> valid) {
    return valid.stream()
        .filter(candidate -> distance(word, candidate) <= Math.max(2, candidate.length() / 3))
        .min(
            Comparator.<String>comparingInt(candidate -> distance(word, candidate))
                .thenComparing(Comparator.naturalOrder()));
  }

  /** Stricter than {@link #nearest}: a valid word that is at most two keystrokes away. */
  public static Optional<String> misspelt(String word, Collection<String> valid) {
    return nearest(word, valid).filter(meant -> distance(word, meant) <= 2);
  }

  private static int distance(String word, String candidate) {
    if (word.length() > 2 * candidate.length() + 2) {
      return word.length();
    }
    int[] row = IntStream.rangeClosed(0, candidate.length()).toArray();
    for (int i = 0; i < word.length(); i++) {
      int diagonal = row[0]++;
      for (int j = 1; j < row.length; j++) {
        boolean same =
            Character.toLowerCase(word.charAt(i)) == Character.toLowerCase(candidate.charAt(j - 1));
        int best = Math.min(diagonal + (same ? 0 : 1), Math.min(row[j], row[j - 1]) + 1);
        diagonal = row[j];
        row[j] = best;
      }
    }
    return row[candidate.length()];
  }
}
