package io.hollowmark.scale.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hollowmark.apiserver.ApiServer;
import io.hollowmark.controllers.Controllers;
import io.hollowmark.controllers.ControllersConfig;
import io.hollowmark.front.Listening;
import io.hollowmark.kube.client.ApiClient;
import io.hollowmark.kube.client.Query;
import io.hollowmark.kube.client.RateLimit;
import io.hollowmark.kube.failure.CannotRun;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.pki.CertificateAuthority;
import io.hollowmark.network.RealEnvironment;
import io.hollowmark.node.NodePool;
import io.hollowmark.runtime.Environment;
import io.hollowmark.scale.Trial;
import io.hollowmark.testkit.Outside;
import java.time.Duration;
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
            true,
            1);
    try (Environment engine = new RealEnvironment();
        Cluster cluster = Cluster.start(engine, plan)) {
      cluster.startNodes(List.of(NodePool.of(30)));

      ApiClient client = ApiClient.connect(engine, cluster.admin(), "test");
      assertThat(client.loop().await(() -> client.list(Kinds.NODE, Query.ALL)))
          .hasSize(30)
          .flatMap(node -> node.getSpec().getTaintsList())
          .isEmpty();
    }
  }

  @Test
  void secondSetOfControllersIsRefusedBesideUpstreams() {
    Outside.needsUpstream();
    try (Environment engine = new RealEnvironment();
        Cluster cluster =
            Cluster.start(engine, ClusterPlan.of(ClusterPlan.ControlPlane.UPSTREAM))) {
      cluster.startNodes(List.of(NodePool.of(1)));
      ControllersConfig second =
          new ControllersConfig(
              cluster.admin(),
              new RateLimit(20, 30),
              List.of("*"),
              ControllersConfig.DEFAULT_GRACE_PERIOD,
              false,
              1);

      assertThatThrownBy(() -> Controllers.start(engine, second).close())
          .isInstanceOf(CannotRun.class)
          .hasMessageContaining("kube-system/kube-controller-manager");
    }
  }

  @Test
  void waitForTheTaintGivesUpWhereNoControllerLiftsIt() {
    try (Environment engine = new RealEnvironment();
        ApiServer server =
            ApiServer.start(
                engine, new ApiServer.Config(Listening.LOOPBACK, CertificateAuthority.create()));
        Cluster cluster =
            Cluster.start(engine, Trial.on(server.admin(), ClusterPlan.SchedulerChoice.NONE))) {
      cluster.startNodes(List.of(NodePool.of(2)));

      assertThat(
              UsableNodes.await(
                  ApiClient.connect(engine, server.admin(), "test"),
                  node -> true,
                  2,
                  Duration.ZERO))
          .contains(
              "only 0 of 2 nodes are Ready and free of the taint node.kubernetes.io/not-ready");
    }
  }
}
