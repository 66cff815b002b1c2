package io.hollowmark.apiserver.admission.podsecurity;

import static java.util.stream.Collectors.joining;

import java.util.Collection;
import java.util.stream.Stream;

/** One failed check of the Pod Security Standards, in upstream's words. */
record Violation(String reason, String detail) {
  @Override
  public String toString() {
    return reason + " (" + detail + ")";
  }

  /** {@code container "a"} or {@code containers "a", "b"}; empty for no names. */
  static String named(String noun, Collection<String> names) {
    return names.isEmpty() ? "" : plural(noun, names) + " " + quoted(names);
  }

  static String plural(String noun, Collection<?> things) {
    return things.size() == 1 ? noun : noun + "s";
  }

  static String quoted(Collection<String> values) {
    return values.stream().map(value -> '"' + value + '"').collect(joining(", "));
  }

  /** Joins the parts that are not empty. */
  static String joined(String separator, String... parts) {
    return Stream.of(parts).filter(part -> !part.isEmpty()).collect(joining(separator));
  }
}
