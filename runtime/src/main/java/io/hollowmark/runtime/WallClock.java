package io.hollowmark.runtime;

import java.time.Duration;
import java.time.Instant;

/**
 * The machine's own time, for telling a user how long the emulator has been working. Nothing that
 * happens in a cluster may depend on it.
 */
public final class WallClock {
  private final long started = System.nanoTime();

  private WallClock() {}

  public static WallClock start() {
    return new WallClock();
  }

  public static Instant now() {
    return Instant.now();
  }

  public Duration elapsed() {
    return Duration.ofNanos(System.nanoTime() - started);
  }
}
