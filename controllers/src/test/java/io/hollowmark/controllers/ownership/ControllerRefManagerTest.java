package io.hollowmark.controllers.ownership;

import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.controllers.SimulatedCluster;
import io.hollowmark.kube.object.Kinds;
import org.junit.jupiter.api.Test;

class ControllerRefManagerTest {
  @Test
  void matchingOrphanIsAdoptedAndARelabelledPodIsReleasedAndReplaced() {
    SimulatedCluster cluster = new SimulatedCluster(0);
    cluster.create(
        Kinds.POD,
        "orphan",
        "metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: app}]}");
    cluster.workload(Kinds.REPLICA_SET, "web", "replicas: 2");
    cluster.advance(1);
    assertThat(cluster.pods())
        .hasSize(2)
        .allMatch(pod -> pod.getMetadata().getOwnerReferencesCount() == 1);

    cluster.patch(Kinds.POD, "orphan", "metadata: {labels: {app: other}}");
    cluster.advance(1);
    assertThat(cluster.pods()).hasSize(3);
    assertThat(cluster.get(Kinds.POD, "orphan").getMetadata().getOwnerReferencesList()).isEmpty();
  }
}
