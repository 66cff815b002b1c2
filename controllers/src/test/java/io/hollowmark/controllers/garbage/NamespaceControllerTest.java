package io.hollowmark.controllers.garbage;

import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.controllers.SimulatedCluster;
import io.hollowmark.kube.object.Kinds;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class NamespaceControllerTest {
  private final SimulatedCluster cluster = new SimulatedCluster(1);

  @BeforeEach
  void addNamespace() {
    cluster.create(Kinds.NAMESPACE, "team", "");
    cluster.secondsUntil(() -> cluster.get(Kinds.NAMESPACE, "team") != null);
  }

  @Test
  void emptyNamespaceGoesAfterFiveSeconds() {
    cluster.delete(Kinds.NAMESPACE, "team");
    assertThat(secondsUntilGone()).isBetween(5.0, 5.6);
  }

  @Test
  void podsGoFirstAndTheNextLooksComeAfterFiveSecondsAndAfterHalfTheirGracePeriod() {
    cluster.workload(Kinds.DEPLOYMENT, "team/web", "replicas: 2", "stop-delay: 7s");
    cluster.secondsUntil(() -> cluster.readyPods() == 2);
    cluster.delete(Kinds.NAMESPACE, "team");
    cluster.advance(11);
    assertThat(cluster.get(Kinds.DEPLOYMENT, "team/web")).isNotNull();
    assertThat(cluster.get(Kinds.NAMESPACE, "team").getStatus().getConditionsList())
        .anyMatch(
            condition ->
                condition
                    .getMessage()
                    .equals("Some resources are remaining: pods. has 2 resource instances"));
    assertThat(11 + secondsUntilGone()).isBetween(5 + 5 + 16.0, 26.7);
  }

  private double secondsUntilGone() {
    return cluster.secondsUntil(() -> cluster.get(Kinds.NAMESPACE, "team") == null);
  }
}
