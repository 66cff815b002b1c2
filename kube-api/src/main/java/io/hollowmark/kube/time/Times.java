package io.hollowmark.kube.time;

import io.hollowmark.k8s.meta.v1.MicroTime;
import io.hollowmark.k8s.meta.v1.Time;
import java.time.Instant;

/** Converts between instants and the API's timestamps. */
public final class Times {
  private Times() {}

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
