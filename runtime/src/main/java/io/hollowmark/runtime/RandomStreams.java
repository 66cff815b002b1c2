package io.hollowmark.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import java.util.SplittableRandom;

/** Makes the random sources that follow from a seed. */
public final class RandomStreams {
  private RandomStreams() {}

  /** Streams of different names are independent, so a change to one use does not shift another. */
  public static SplittableRandom of(long seed, String name) {
    return of(
        Hashing.farmHashFingerprint64()
            .newHasher()
            .putLong(seed)
            .putString(name, UTF_8)
            .hash()
            .asLong());
  }

  public static SplittableRandom of(long seed) {
    return new SplittableRandom(seed);
  }
}
