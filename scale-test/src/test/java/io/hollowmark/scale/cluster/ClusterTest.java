package io.hollowmark.scale.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.kube.client.ApiClient;
import io.hollowmark.kube.client.Engine;
import io.hollowmark.kube.client.Query;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.node.NodePool;
import io.hollowmark.scale.Trial;
import java.util.List;
import org.junit.jupiter.api.Test;

class ClusterTest {
  private static final int SLOW_CONTROLLER_QPS = 5;

  @Test
  void startedNodesHaveLostTheNotReadyTaintEvenIfTheControllersAreSlow() {
    ClusterPlan plan =
        new ClusterPlan(
            ClusterPlan.ControlPlane.EMBEDDED,
            null,
            List.of(),
            ClusterPlan.SchedulerChoice.NONE,
            ClusterPlan.DEFAULT_QPS,
            SLOW_CONTROLLER_QPS,
            Trial.EMBEDDED.nodes(),
            1);
    try (Engine engine = new Engine();
        Cluster cluster = Cluster.start(engine, plan)) {
      cluster.startNodes(List.of(NodePool.of(30)));

      ApiClient client = engine.client(cluster.admin(), "test");
      assertThat(client.loop().await(() -> client.list(Kinds.NODE, Query.ALL)))
          .hasSize(30)
          .flatMap(node -> node.getSpec().getTaintsList())
          .isEmpty();
    }
  }
}
