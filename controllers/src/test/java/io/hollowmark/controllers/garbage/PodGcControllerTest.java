package io.hollowmark.controllers.garbage;

import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.controllers.SimulatedCluster;
import io.hollowmark.kube.object.Kinds;
import org.junit.jupiter.api.Test;

class PodGcControllerTest {
  @Test
  void podOfAMissingNodeGoesTwoRunsAfterTheOneThatFindsIt() {
    // The runs are 20 s apart, and the cluster is 10 s old.
    SimulatedCluster cluster = new SimulatedCluster(0);
    cluster.create(
        Kinds.POD, "lost", "spec: {nodeName: gone, containers: [{name: main, image: app}]}");
    cluster.secondsUntil(() -> cluster.pods().size() == 1);
    assertThat(cluster.secondsUntil(() -> cluster.pods().isEmpty())).isBetween(49.5, 50.5);
  }
}
