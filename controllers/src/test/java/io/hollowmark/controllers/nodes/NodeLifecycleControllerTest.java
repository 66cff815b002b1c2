package io.hollowmark.controllers.nodes;

import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.controllers.SimulatedCluster;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Nodes;
import io.hollowmark.kube.object.Pods;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class NodeLifecycleControllerTest {
  @Test
  void silentNodesAreMarkedAfterTheGracePeriodAndEvictTenSecondsApart() {
    SimulatedCluster cluster = new SimulatedCluster(6);
    List<Double> marked = cluster.times(Kinds.NODE, node -> !Nodes.ready(node));
    List<Double> evicting = cluster.times(Kinds.NODE, NodeTaints::evicting);
    cluster.stopNodes(cluster.nodeNames().subList(0, 2));
    cluster.advance(70);
    assertThat(marked).hasSize(2).allMatch(seconds -> seconds >= 40 && seconds <= 55.5);
    assertThat(evicting.get(0) - marked.get(0)).isLessThan(0.2);
    assertThat(evicting.get(1) - evicting.get(0)).isBetween(9.9, 10.1);

    cluster.resumeNodes(cluster.nodeNames().subList(0, 2));
    cluster.advance(16);
    assertThat(cluster.all(Kinds.NODE)).allMatch(node -> node.getSpec().getTaintsCount() == 0);
  }

  @Test
  void podsOfALostNodeTurnUnreadyAndAreDeletedWhenTheirTolerationEnds() {
    SimulatedCluster cluster = new SimulatedCluster(2);
    String lost = cluster.nodeNames().get(0);
    cluster.create(
        Kinds.POD, "web", "spec: {nodeName: " + lost + ", containers: [{name: main, image: app}]}");
    cluster.secondsUntil(() -> cluster.readyPods() == 1);
    cluster.stopNodes(List.of(lost));
    cluster.secondsUntil(() -> cluster.readyPods() == 0);
    assertThat(cluster.secondsUntil(() -> Pods.terminating(cluster.get(Kinds.POD, "web"))))
        .isBetween(299.8, 300.3);
  }

  @Test
  void liftingANewNodesTaintTakesTwoRequests() {
    SimulatedCluster cluster = new SimulatedCluster(0);
    IntStream.range(0, 55)
        .forEach(
            node ->
                cluster.create(
                    Kinds.NODE,
                    "node-" + node,
                    "status: {conditions: [{type: Ready, status: 'True'}]}"));
    assertThat(
            cluster.secondsUntil(
                () ->
                    cluster.all(Kinds.NODE).stream()
                        .allMatch(node -> node.getSpec().getTaintsCount() == 0)))
        .isBetween(3.6, 4.2);
  }
}
