package io.hollowmark.client.event;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import java.time.Instant;
import java.time.temporal.ChronoUnit;

/** Names one writer's Events after their object and their time, so no two may share a time. */
public final class EventNames {
  private static final int LONGEST = 253;
  private static final CharMatcher SEPARATORS = CharMatcher.anyOf(".-");

  private final long offset;
  private long latest;

  /**
   * On simulated time two writers may speak of one object in the same instant, so each shifts its
   * names by a part of a millisecond that is its own.
   */
  public EventNames(String writer) {
    offset = Math.floorMod(writer.hashCode(), 9973) * 100L;
  }

  /** Returns a time for the next Event, in nanoseconds since 1970. */
  public long nextTime(Instant now) {
    latest = Math.max(latest + 1, ChronoUnit.NANOS.between(Instant.EPOCH, now));
    return latest;
  }

  public String of(String object, long time) {
    String suffix = "." + Long.toHexString(time + offset);
    return SEPARATORS.trimTrailingFrom(Ascii.truncate(object, LONGEST - suffix.length(), ""))
        + suffix;
  }
}
