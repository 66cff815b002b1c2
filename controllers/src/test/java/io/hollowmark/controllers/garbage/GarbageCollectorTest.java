package io.hollowmark.controllers.garbage;

import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.controllers.SimulatedCluster;
import io.hollowmark.kube.object.Kinds;
import org.junit.jupiter.api.Test;

class GarbageCollectorTest {
  @Test
  void deletesTwentyDependentsASecondWithTwoRequestsEach() {
    SimulatedCluster cluster = new SimulatedCluster(0);
    cluster.workload(Kinds.REPLICA_SET, "web", "replicas: 115");
    cluster.secondsUntil(() -> cluster.pods().size() == 115);
    cluster.delete(Kinds.REPLICA_SET, "web");
    assertThat(cluster.secondsUntil(() -> cluster.pods().isEmpty())).isBetween(4.9, 5.2);
  }

  @Test
  void foregroundDeletionKeepsTheOwnerUntilItsPodsHaveStopped() {
    SimulatedCluster cluster = new SimulatedCluster(1);
    cluster.workload(Kinds.DEPLOYMENT, "web", "replicas: 2", "stop-delay: 5s");
    cluster.secondsUntil(
        () -> cluster.readyPods() == 2 && cluster.get(Kinds.DEPLOYMENT, "web") != null);
    cluster.delete(Kinds.DEPLOYMENT, "web", "Foreground");
    assertThat(cluster.secondsUntil(() -> cluster.get(Kinds.DEPLOYMENT, "web") == null))
        .isBetween(5.0, 6.0);
    assertThat(cluster.pods()).isEmpty();
  }

  @Test
  void orphaningDeletionLeavesThePods() {
    SimulatedCluster cluster = new SimulatedCluster(0);
    cluster.workload(Kinds.REPLICA_SET, "web", "replicas: 2");
    cluster.advance(1);
    cluster.delete(Kinds.REPLICA_SET, "web", "Orphan");
    cluster.advance(5);
    assertThat(cluster.all(Kinds.REPLICA_SET)).isEmpty();
    assertThat(cluster.pods())
        .hasSize(2)
        .allMatch(pod -> pod.getMetadata().getOwnerReferencesCount() == 0);
  }
}
