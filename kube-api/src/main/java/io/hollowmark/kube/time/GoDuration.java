package io.hollowmark.kube.time;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableMap;
import io.hollowmark.kube.failure.BadInput;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Durations as Go writes them: {@code 300ms}, {@code 1.5s}, {@code 2h45m}. */
public final class GoDuration {
  private static final Pattern PART =
      Pattern.compile("(\\d{1,19}(?:\\.\\d{0,19})?|\\.\\d{1,19})(ns|us|µs|ms|s|m|h)");
  private static final Map<String, Long> NANOS =
      ImmutableMap.of(
          "ns",
          1L,
          "us",
          1_000L,
          "µs",
          1_000L,
          "ms",
          1_000_000L,
          "s",
          1_000_000_000L,
          "m",
          60_000_000_000L,
          "h",
          3_600_000_000_000L);
  private static final BigDecimal LONGEST =
      BigDecimal.valueOf(Duration.ofDays(100 * 365).toNanos());

  private GoDuration() {}

  /** Parses a duration from zero to 100 years. */
  public static Duration parse(String text) {
    if (text.equals("0")) {
      return Duration.ZERO;
    }
    Matcher part = PART.matcher(text);
    BigDecimal nanos = BigDecimal.ZERO;
    int at = 0;
    do {
      if (!part.region(at, text.length()).lookingAt()) {
        throw new BadInput(
            "\""
                + text
                + "\" is not a duration: write a number with a unit, such as 300ms, 30s or 5m");
      }
      nanos =
          nanos.add(
              new BigDecimal(part.group(1))
                  .multiply(BigDecimal.valueOf(requireNonNull(NANOS.get(part.group(2))))));
      at = part.end();
    } while (at < text.length());
    if (nanos.compareTo(LONGEST) > 0) {
      throw new BadInput("the duration " + text + " is longer than 100 years");
    }
    return Duration.ofNanos(nanos.longValue());
  }

  /** Formats to the millisecond. */
  public static String format(Duration duration) {
    long millis = duration.toMillis();
    if (millis > 0 && millis < 1000) {
      return millis + "ms";
    }
    String seconds =
        BigDecimal.valueOf(millis % 60_000, 3).stripTrailingZeros().toPlainString() + "s";
    if (duration.toHours() > 0) {
      return duration.toHours() + "h" + duration.toMinutesPart() + "m" + seconds;
    }
    return duration.toMinutes() > 0 ? duration.toMinutes() + "m" + seconds : seconds;
  }
}
