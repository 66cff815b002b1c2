package io.hollowmark.kube.time;

import io.hollowmark.k8s.meta.v1.MicroTime;
import io.hollowmark.k8s.meta.v1.Time;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;

/** Converts between instants and the API's timestamps. */
public final class Times {
  private static final String PLAIN = "0000-00-00T00:00:00Z";

  /** The last second of the year 9999. */
  private static final long LAST_PLAIN = 253_402_300_799L;

  /** Where the year, month, day, hour, minute and second end in {@link #PLAIN}. */
  private static final int[] ENDS = {4, 7, 10, 13, 16, 19};

  private Times() {}

  /**
   * In RFC 3339, as the API writes it. This and {@link #parse} do without Java's formatter where
   * they can, since every pod holds a dozen times.
   */
  public static String format(Time time) {
    if (time.getSeconds() < 0 || time.getSeconds() > LAST_PLAIN) {
      return instant(time).toString();
    }
    LocalDateTime utc = LocalDateTime.ofEpochSecond(time.getSeconds(), 0, ZoneOffset.UTC);
    int[] parts = {
      utc.getYear(),
      utc.getMonthValue(),
      utc.getDayOfMonth(),
      utc.getHour(),
      utc.getMinute(),
      utc.getSecond()
    };
    char[] text = PLAIN.toCharArray();
    for (int part = 0; part < parts.length; part++) {
      for (int rest = parts[part], at = ENDS[part] - 1; rest > 0; rest /= 10) {
        text[at--] = (char) ('0' + rest % 10);
      }
    }
    return new String(text);
  }

  /**
   * Reads any time in RFC 3339.
   *
   * @throws DateTimeException if it is none
   */
  public static Instant parse(String text) {
    int[] parts = new int[ENDS.length];
    boolean plain = text.length() == PLAIN.length();
    for (int at = 0, part = 0; plain && at < text.length(); at++) {
      char letter = text.charAt(at);
      if (at == ENDS[part]) {
        plain = letter == PLAIN.charAt(at);
        part++;
      } else {
        plain = letter >= '0' && letter <= '9';
        parts[part] = 10 * parts[part] + letter - '0';
      }
    }
    return plain
        ? LocalDateTime.of(parts[0], parts[1], parts[2], parts[3], parts[4], parts[5])
            .toInstant(ZoneOffset.UTC)
        : OffsetDateTime.parse(text).toInstant();
  }

  /** Rounds down to the second, as the API stores it. */
  public static Time of(Instant instant) {
    return Time.newBuilder().setSeconds(instant.getEpochSecond()).build();
  }

  public static MicroTime micro(Instant instant) {
    return MicroTime.newBuilder()
        .setSeconds(instant.getEpochSecond())
        .setNanos(instant.getNano() / 1000 * 1000)
        .build();
  }

  public static Instant instant(Time time) {
    return Instant.ofEpochSecond(time.getSeconds());
  }

  public static Instant instant(MicroTime time) {
    return Instant.ofEpochSecond(time.getSeconds(), time.getNanos());
  }
}
