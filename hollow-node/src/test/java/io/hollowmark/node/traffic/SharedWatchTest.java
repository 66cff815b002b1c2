package io.hollowmark.node.traffic;

import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.client.informer.Informer;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.runtime.simulation.SimulatedLoop;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SharedWatchTest {
  private final SimulatedLoop loop = new SimulatedLoop();
  private final SharedWatch<Pod> watch =
      new SharedWatch<>(Kinds.POD, loop, pod -> pod.getSpec().getNodeName(), "ours"::equals);
  private final Informer<Pod> node = new Informer<>();

  @Test
  void eachListGivesANodeItsOwnPodsWhole() {
    watch.subscribe("ours", node);
    loop.advance(Duration.ofSeconds(1));

    list(pod("stays", "ours", 1), pod("goes", "ours", 2), pod("foreign", "other", 3));
    assertThat(node.all()).containsExactly(pod("stays", "ours", 1), pod("goes", "ours", 2));
    assertThat(watch.get("other", "foreign")).isEmpty();

    list(pod("stays", "ours", 4), pod("comes", "ours", 5));
    assertThat(node.all()).containsExactly(pod("stays", "ours", 4), pod("comes", "ours", 5));
  }

  @Test
  void listThatBreaksOffLeavesNothingBehind() {
    watch.listed(pod("deleted meanwhile", "ours", 1));
    watch.subscribe("ours", node);
    loop.advance(Duration.ofSeconds(1));
    assertThat(node.all()).isEmpty();

    list(pod("stays", "ours", 2));

    assertThat(node.all()).containsExactly(pod("stays", "ours", 2));
  }

  private void list(Pod... pods) {
    watch.replace(Stream.of(pods).map(watch::listed).toList());
  }

  private static Pod pod(String name, String node, int version) {
    return Pod.newBuilder()
        .setMetadata(
            ObjectMetas.named("a", name).toBuilder()
                .setUid(name)
                .setResourceVersion(Integer.toString(version)))
        .setSpec(PodSpec.newBuilder().setNodeName(node))
        .build();
  }
}
