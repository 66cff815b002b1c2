package io.hollowmark.client.event;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import org.junit.jupiter.api.Test;

class EventNamesTest {
  @Test
  void twoWritersInOneInstantGiveDifferentNames() {
    assertThat(new EventNames("scheduler").of("pod", 7))
        .isNotEqualTo(new EventNames("kubeletnode-0").of("pod", 7));
  }

  @Test
  void timesRiseWhenTheClockStandsOrGoesBack() {
    EventNames names = new EventNames("");

    assertThat(names.nextTime(Instant.ofEpochSecond(2))).isEqualTo(2_000_000_000L);
    assertThat(names.nextTime(Instant.ofEpochSecond(2))).isEqualTo(2_000_000_001L);
    assertThat(names.nextTime(Instant.ofEpochSecond(1))).isEqualTo(2_000_000_002L);
  }

  @Test
  void longNameIsCutToOneThatIsStillValid() {
    assertThat(new EventNames("").of("a".repeat(253), 255)).isEqualTo("a".repeat(250) + ".ff");
    assertThat(new EventNames("").of("a".repeat(249) + "-bcd", 255))
        .isEqualTo("a".repeat(249) + ".ff");
  }
}
