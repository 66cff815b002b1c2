package io.hollowmark.conformance.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Plays random histories against the invariants. {@code -Dsimulation.seed=N} plays one again. */
class RandomFaultsTest {
  private static final int QUICK_SEEDS = 200;

  @Test
  void invariantsHoldAndTheClusterConverges() {
    Long seed = Long.getLong("simulation.seed");
    if (seed != null) {
      play(seed);
    } else {
      playAll(0, QUICK_SEEDS);
    }
  }

  @Test
  @Tag("full")
  @Timeout(value = 30, unit = TimeUnit.MINUTES)
  void soTheyDoForThousandsOfSeeds() {
    playAll(QUICK_SEEDS, 2200);
  }

  @Test
  void seedRepeatsItsHistoryFaultsIncluded() {
    for (long seed = 0; seed < 5; seed++) {
      assertThat(play(seed).digest())
          .isEqualTo(play(seed).digest())
          .isNotEqualTo(play(seed + 5).digest());
    }
  }

  private static void playAll(long from, long to) {
    List<String> failures = new ArrayList<>();
    long deletionsChecked = 0;
    for (long seed = from; seed < to && failures.size() < 10; seed++) {
      try {
        deletionsChecked += play(seed).deletionsChecked();
      } catch (AssertionError failure) {
        failures.add(failure.getMessage());
      }
    }
    assertThat(failures).isEmpty();
    assertThat(deletionsChecked)
        .as("deletions held against maxUnavailable")
        .isGreaterThan(to - from);
  }

  @CanIgnoreReturnValue
  private static RandomHistory play(long seed) {
    try {
      RandomHistory history = new RandomHistory(seed);
      history.play();
      return history;
    } catch (Exception | AssertionError failure) {
      throw new AssertionError("-Dsimulation.seed=" + seed + ": " + failure, failure);
    }
  }
}
