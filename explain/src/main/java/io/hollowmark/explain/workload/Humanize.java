package io.hollowmark.explain.workload;

import static java.util.stream.Collectors.joining;

import com.google.common.math.LongMath;
import io.hollowmark.kube.placement.Amounts;
import io.hollowmark.kube.time.GoDuration;
import java.math.RoundingMode;
import java.time.Duration;
import java.util.Collection;
import java.util.Locale;

/** Formats counts, lists, durations and quantities for messages. */
public final class Humanize {
  private static final int NAMES_SHOWN = 3;

  private Humanize() {}

  /** {@code 1 pod}, {@code 2,500 pods}. */
  public static String count(long number, String noun) {
    return String.format(Locale.ROOT, "%,d %s%s", number, noun, number == 1 ? "" : "s");
  }

  /** {@code a, b, c and 4 more}. */
  public static String some(Collection<?> names) {
    return names.stream().limit(NAMES_SHOWN).map(String::valueOf).collect(joining(", "))
        + (names.size() > NAMES_SHOWN ? " and " + (names.size() - NAMES_SHOWN) + " more" : "");
  }

  /** A duration as Go prints it, rounded down to seconds. */
  /** Such as {@code 12.4 s}, {@code 4 min 10 s} or {@code 2 h 5 min}. */
  public static String seconds(double seconds) {
    long whole = Math.round(seconds);
    if (whole < 60) {
      return String.format(Locale.ROOT, "%.1f s", seconds);
    }
    return whole < 3600
        ? whole / 60 + " min " + whole % 60 + " s"
        : whole / 3600 + " h " + whole / 60 % 60 + " min";
  }

  public static String age(Duration duration) {
    return GoDuration.format(Duration.ofSeconds(Math.max(0, duration.toSeconds())));
  }

  /** Formats a value of {@link Amounts}: CPU in millicores, and bytes in Mi. */
  public static String amount(String resource, long amount) {
    if (resource.equals(Amounts.CPU)) {
      return amount + "m";
    }
    boolean bytes =
        resource.equals(Amounts.MEMORY)
            || resource.endsWith("storage")
            || resource.startsWith("hugepages-");
    return bytes && amount >= 1 << 20
        ? LongMath.divide(amount, 1 << 20, RoundingMode.HALF_UP) + "Mi"
        : Long.toString(amount);
  }

  /** Text from a cluster, made safe for a terminal or XML. */
  public static String printable(String text) {
    return text.replaceAll("[\\p{Cc}\\p{Cs}\\uFFFE\\uFFFF&&[^\\n]]", " ");
  }
}
