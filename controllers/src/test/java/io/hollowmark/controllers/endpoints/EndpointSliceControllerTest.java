package io.hollowmark.controllers.endpoints;

import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.controllers.SimulatedCluster;
import io.hollowmark.k8s.core.v1.EndpointAddress;
import io.hollowmark.k8s.discovery.v1.EndpointSlice;
import io.hollowmark.kube.object.Kinds;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class EndpointSliceControllerTest {
  private final SimulatedCluster cluster = new SimulatedCluster(3, SimulatedCluster.FAST);

  @BeforeEach
  void addService() {
    cluster.create(Kinds.SERVICE, "web", "spec: {selector: {app: web}, ports: [{port: 80}]}");
    cluster.workload(Kinds.DEPLOYMENT, "web", "replicas: 120");
    cluster.advance(8);
  }

  @Test
  void slicesAndEndpointsFollowARolloutDownToOnePlaceholder() {
    assertListed(120, 2);
    cluster.roll(Kinds.DEPLOYMENT, "web");
    cluster.secondsUntil(() -> cluster.rolled(120));
    cluster.advance(1);
    assertListed(120, slices().size());
    cluster.patch(Kinds.DEPLOYMENT, "web", "spec: {replicas: 0}");
    cluster.advance(8);
    assertListed(0, 1);
  }

  @Test
  void onePodsChangeRewritesOneSliceAndADeletedSliceIsReplaced() {
    Set<String> written = new LinkedHashSet<>();
    cluster.onChange(
        Kinds.ENDPOINT_SLICE,
        (before, after) -> written.add((after == null ? before : after).getMetadata().getName()));
    written.clear();
    cluster.delete(Kinds.POD, cluster.pods().get(0).getMetadata().getName());
    cluster.advance(0.2);
    assertThat(written).hasSize(1);
    cluster.delete(Kinds.ENDPOINT_SLICE, slices().get(0).getMetadata().getName());
    cluster.advance(3);
    assertListed(120, 2);
  }

  private void assertListed(int pods, int slices) {
    List<String> addresses =
        cluster.pods().stream().map(pod -> pod.getStatus().getPodIP()).toList();
    assertThat(addresses).hasSize(pods);
    assertThat(slices()).hasSize(slices).allMatch(slice -> slice.getEndpointsCount() <= 100);
    assertThat(
            slices().stream()
                .flatMap(slice -> slice.getEndpointsList().stream())
                .filter(each -> each.getConditions().getReady())
                .map(each -> each.getAddresses(0)))
        .containsExactlyInAnyOrderElementsOf(addresses);
    assertThat(
            cluster.get(Kinds.ENDPOINTS, "web").getSubsetsList().stream()
                .flatMap(subset -> subset.getAddressesList().stream())
                .map(EndpointAddress::getIp))
        .containsExactlyInAnyOrderElementsOf(addresses);
  }

  private List<EndpointSlice> slices() {
    return cluster.all(Kinds.ENDPOINT_SLICE).stream()
        .filter(slice -> slice.getMetadata().getName().startsWith("web-"))
        .toList();
  }
}
