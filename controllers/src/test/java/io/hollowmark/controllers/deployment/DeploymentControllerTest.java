package io.hollowmark.controllers.deployment;

import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.controllers.SimulatedCluster;
import io.hollowmark.kube.object.Kinds;
import java.util.List;
import org.junit.jupiter.api.Test;

class DeploymentControllerTest {
  private final SimulatedCluster cluster = new SimulatedCluster(2);

  @Test
  void rollingUpdateWaitsForNewPodsButNotForOldOnesToStop() {
    start("replicas: 6, strategy: {rollingUpdate: {maxUnavailable: 0, maxSurge: 2}}");
    cluster.roll(Kinds.DEPLOYMENT, "web");
    assertThat(cluster.secondsUntil(() -> cluster.rolled(6))).isBetween(3 * 2 + 5.0, 12.0);
    assertThat(progressing()).isEqualTo("NewReplicaSetAvailable");
  }

  @Test
  void recreateStartsNoPodBeforeTheOldOnesHaveStopped() {
    start("replicas: 6, strategy: {type: Recreate}");
    List<Double> created =
        cluster.times(Kinds.POD, pod -> pod.getMetadata().containsLabels("version"));
    cluster.roll(Kinds.DEPLOYMENT, "web");
    cluster.secondsUntil(() -> cluster.rolled(6));
    assertThat(created).hasSize(6).allMatch(seconds -> seconds > 5 && seconds < 6);
  }

  @Test
  void rolloutWithoutProgressFailsAtItsDeadline() {
    cluster.workload(Kinds.DEPLOYMENT, "web", "progressDeadlineSeconds: 30", "ready-delay: never");
    cluster.advance(1);
    assertThat(cluster.secondsUntil(() -> progressing().equals("ProgressDeadlineExceeded")))
        .isBetween(29.0, 31.0);
  }

  private void start(String spec) {
    cluster.workload(Kinds.DEPLOYMENT, "web", spec, "start-delay: 2s", "stop-delay: 5s");
    cluster.secondsUntil(() -> cluster.readyPods() == 6);
    cluster.advance(2);
  }

  private String progressing() {
    return cluster.get(Kinds.DEPLOYMENT, "web").getStatus().getConditionsList().stream()
        .filter(each -> each.getType().equals("Progressing"))
        .findFirst()
        .orElseThrow()
        .getReason();
  }
}
