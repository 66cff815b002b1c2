package io.hollowmark.controllers.nodes;

import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.kube.object.ObjectMetas;
import java.time.Instant;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ZoneEvictionLimiterTest {
  private static final Instant START = Instant.parse("2025-01-01T00:00:00Z");

  @ParameterizedTest(name = "{0} Ready, {1} down and {2} excluded and down: {3} evict in 200 s")
  @CsvSource({
    "30, 30, 0, 20",
    "20, 31, 0, 2",
    "20, 30, 0, 0",
    "1, 2, 0, 2",
    "0, 5, 0, 0",
    "20, 0, 30, 20",
    "0, 0, 3, 3"
  })
  void paceFollowsTheShareOfTheZoneThatIsDown(int ready, int down, int excluded, int expected) {
    ZoneEvictionLimiter limiter = new ZoneEvictionLimiter();
    for (int index = 0; index < ready + down + excluded; index++) {
      Node.Builder node = Node.newBuilder().setMetadata(ObjectMetas.named("", "node-" + index));
      node.getStatusBuilder()
          .addConditionsBuilder()
          .setType("Ready")
          .setStatus(index < ready ? "True" : "Unknown");
      if (index >= ready + down) {
        node.getMetadataBuilder().putLabels("node.kubernetes.io/exclude-disruption", "");
      }
      limiter.changed(null, node.build());
    }
    assertThat(
            IntStream.range(0, 200)
                .map(second -> limiter.admit(START.plusSeconds(second)).size())
                .sum())
        .isEqualTo(expected);
  }
}
