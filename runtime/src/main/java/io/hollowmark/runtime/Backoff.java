package io.hollowmark.runtime;

import java.time.Duration;
import java.util.random.RandomGenerator;

/** A delay that doubles up to a limit. Jitter 1.0 stretches each delay by up to its own length. */
public record Backoff(Duration first, Duration limit, double jitter) {
  /** The delay after the given number of earlier failures, without jitter. */
  public Duration delay(int failures) {
    return Duration.ofNanos(
        (long) Math.min(first.toNanos() * Math.pow(2, failures), (double) limit.toNanos()));
  }

  public Duration delay(int failures, RandomGenerator random) {
    return jittered(delay(failures), jitter, random);
  }

  public static Duration jittered(Duration base, double jitter, RandomGenerator random) {
    return Duration.ofNanos((long) (base.toNanos() * (1 + jitter * random.nextDouble())));
  }
}
