package io.hollowmark.controllers.disruption;

import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.controllers.SimulatedCluster;
import io.hollowmark.k8s.policy.v1.PodDisruptionBudgetStatus;
import io.hollowmark.kube.object.Kinds;
import java.util.List;
import org.junit.jupiter.api.Test;

class DisruptionControllerTest {
  @Test
  void allowanceFollowsTheReadyPodsAndTheScale() {
    SimulatedCluster cluster = new SimulatedCluster(1);
    cluster.create(
        Kinds.POD_DISRUPTION_BUDGET,
        "web",
        "spec: {maxUnavailable: 50%, selector: {matchLabels: {app: web}}}");
    cluster.workload(Kinds.DEPLOYMENT, "web", "replicas: 6");
    cluster.advance(3);
    assertThat(counts(cluster)).containsExactly(6, 6, 3);
    cluster.delete(Kinds.POD, cluster.pods().get(0).getMetadata().getName());
    cluster.advance(0.5);
    assertThat(counts(cluster)).containsExactly(6, 5, 2);
    cluster.patch(Kinds.DEPLOYMENT, "web", "spec: {replicas: 2}");
    cluster.advance(3);
    assertThat(counts(cluster)).containsExactly(2, 2, 1);
  }

  private static List<Integer> counts(SimulatedCluster cluster) {
    PodDisruptionBudgetStatus status = cluster.get(Kinds.POD_DISRUPTION_BUDGET, "web").getStatus();
    return List.of(
        status.getExpectedPods(), status.getCurrentHealthy(), status.getDisruptionsAllowed());
  }
}
