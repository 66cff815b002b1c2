package io.hollowmark.controllers.replicas;

import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.controllers.SimulatedCluster;
import io.hollowmark.k8s.apps.v1.ReplicaSetStatus;
import io.hollowmark.kube.object.Kinds;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ReplicaSetControllerTest {
  @Test
  void oneReconcileCreatesAtMost500PodsAndReportsThemInTheNext() {
    SimulatedCluster cluster = new SimulatedCluster(0, SimulatedCluster.FAST);
    Set<Integer> reported = new LinkedHashSet<>();
    cluster.onChange(
        Kinds.REPLICA_SET, (before, after) -> reported.add(after.getStatus().getReplicas()));
    cluster.workload(Kinds.REPLICA_SET, "web", "replicas: 510");
    cluster.advance(3);
    assertThat(reported).containsExactly(0, 500, 510);
  }

  @Test
  void statusCountsReadyAndAvailablePods() {
    SimulatedCluster cluster = new SimulatedCluster(2);
    cluster.workload(Kinds.REPLICA_SET, "web", "replicas: 3, minReadySeconds: 10");
    cluster.advance(5);
    assertThat(counts(cluster)).containsExactly(3, 3, 3, 0);
    cluster.advance(6.5);
    assertThat(counts(cluster)).containsExactly(3, 3, 3, 3);
  }

  @Test
  void eachScaleDownTakesThePodThatIsCheapestThen() {
    SimulatedCluster cluster = new SimulatedCluster(1);
    cluster.workload(Kinds.REPLICA_SET, "web", "replicas: 4");
    cluster.secondsUntil(() -> cluster.readyPods() == 4);
    for (int replicas = 3; replicas > 0; replicas--) {
      String last =
          cluster.pods().stream()
              .map(pod -> pod.getMetadata().getName())
              .max(Comparator.naturalOrder())
              .orElseThrow();
      cluster.patch(
          Kinds.POD,
          last,
          "metadata: {annotations: {controller.kubernetes.io/pod-deletion-cost: '-5'}}");
      cluster.patch(Kinds.REPLICA_SET, "web", "spec: {replicas: " + replicas + "}");
      cluster.advance(2);
      assertThat(cluster.pods())
          .hasSize(replicas)
          .noneMatch(pod -> pod.getMetadata().getName().equals(last));
    }
  }

  private static List<Integer> counts(SimulatedCluster cluster) {
    ReplicaSetStatus status = cluster.get(Kinds.REPLICA_SET, "web").getStatus();
    return List.of(
        status.getReplicas(),
        status.getFullyLabeledReplicas(),
        status.getReadyReplicas(),
        status.getAvailableReplicas());
  }
}
