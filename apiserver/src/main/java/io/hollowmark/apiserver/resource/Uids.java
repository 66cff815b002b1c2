package io.hollowmark.apiserver.resource;

import java.util.UUID;
import java.util.random.RandomGenerator;

/** Objects' UIDs. */
public final class Uids {
  private Uids() {}

  /** A UUID of version 4. */
  public static String next(RandomGenerator random) {
    return new UUID(
            (random.nextLong() & ~0xF000L) | 0x4000L, (random.nextLong() >>> 2) | Long.MIN_VALUE)
        .toString();
  }
}
