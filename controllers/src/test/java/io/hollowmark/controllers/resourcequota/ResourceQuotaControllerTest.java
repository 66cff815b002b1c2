package io.hollowmark.controllers.resourcequota;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hollowmark.controllers.SimulatedCluster;
import io.hollowmark.kube.object.Kinds;
import java.util.List;
import org.junit.jupiter.api.Test;

class ResourceQuotaControllerTest {
  private final SimulatedCluster cluster = new SimulatedCluster(1);

  @Test
  void aRolloutWithoutRoomForItsSurgePodStallsUntilTheQuotaIsRaised() {
    cluster.workload(Kinds.DEPLOYMENT, "api", "replicas: 2");
    cluster.secondsUntil(() -> cluster.readyPods() == 2);
    cluster.create(Kinds.RESOURCE_QUOTA, "q", "spec: {hard: {pods: '2'}}");
    cluster.advance(1);
    cluster.roll(Kinds.DEPLOYMENT, "api");
    cluster.advance(60);
    assertThat(cluster.pods())
        .hasSize(2)
        .noneMatch(pod -> pod.getMetadata().containsLabels("version"));
    assertThat(cluster.all(Kinds.EVENT))
        .anyMatch(
            event ->
                event.getReason().equals("FailedCreate")
                    && event
                        .getMessage()
                        .endsWith(
                            "is forbidden: exceeded quota: q, requested: pods=1, used: pods=2, limited: pods=2"));

    cluster.patch(Kinds.RESOURCE_QUOTA, "q", "spec: {hard: {pods: '3'}}");
    cluster.secondsUntil(() -> cluster.rolled(2) && used("pods").equals("2"));
  }

  @Test
  void usageIsCountedWithinTheScopeAndGivenBack() {
    String container = "containers: [{name: c, image: i, resources: {requests: {memory: 512Mi}}}]";
    for (String name : List.of("a", "b")) {
      cluster.create(Kinds.POD, name, "spec: {" + container + "}");
    }
    cluster.create(Kinds.POD, "timed", "spec: {activeDeadlineSeconds: 600, " + container + "}");
    cluster.create(
        Kinds.RESOURCE_QUOTA,
        "q",
        "spec: {hard: {requests.memory: 2Gi}, scopes: [NotTerminating]}");
    cluster.advance(5);
    assertThat(used("requests.memory")).isEqualTo("1Gi");
    cluster.delete(Kinds.POD, "a");
    assertThat(cluster.secondsUntil(() -> used("requests.memory").equals("512Mi"))).isLessThan(40);
  }

  @Test
  void objectsOfAnyKindAreCounted() {
    cluster.workload(Kinds.DEPLOYMENT, "api", "replicas: 0");
    cluster.create(Kinds.RESOURCE_QUOTA, "q", "spec: {hard: {count/deployments.apps: '1'}}");
    cluster.advance(1);
    assertThatThrownBy(() -> cluster.workload(Kinds.DEPLOYMENT, "web", "replicas: 0"))
        .hasMessageContaining("exceeded quota");
    cluster.delete(Kinds.DEPLOYMENT, "api");
    cluster.advance(1);
    assertThat(used("count/deployments.apps")).isEqualTo("0");
  }

  private String used(String name) {
    return cluster.get(Kinds.RESOURCE_QUOTA, "q").getStatus().getUsedOrThrow(name).getString();
  }
}
