package io.hollowmark.controllers.daemonset;

import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.controllers.SimulatedCluster;
import io.hollowmark.k8s.apps.v1.DaemonSet;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.kube.object.Kinds;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class DaemonSetControllerTest {
  @Test
  void twoDaemonSetsAreWorkedOnAtOnce() {
    SimulatedCluster cluster = new SimulatedCluster(0);
    addNodes(cluster, 60);
    List.of("a", "b", "c").forEach(name -> cluster.workload(Kinds.DAEMON_SET, name, ""));
    cluster.secondsUntil(() -> cluster.pods().size() >= 100);
    assertThat(cluster.pods())
        .extracting(pod -> pod.getMetadata().getLabelsOrThrow("app"))
        .containsOnly("a", "b");
  }

  @Test
  void oneReconcileCreatesAtMost250Pods() {
    DaemonSetRevision revision = DaemonSetRevision.of(DaemonSet.getDefaultInstance(), "hash");
    DaemonNodes nodes = new DaemonNodes(revision);
    IntStream.range(0, 260)
        .forEach(
            node ->
                nodes.put(
                    "node-" + node,
                    DaemonNode.of(revision, Node.getDefaultInstance(), List.of(), Instant.EPOCH)));
    assertThat(nodes.plan(pod -> true).createOn()).hasSize(250);
  }

  @Test
  void rollingUpdateTakesOneStopAndOneStartForEachWave() {
    SimulatedCluster cluster = new SimulatedCluster(6);
    cluster.workload(
        Kinds.DAEMON_SET,
        "agent",
        "updateStrategy: {rollingUpdate: {maxUnavailable: 2}}",
        "start-delay: 3s",
        "stop-delay: 2s");
    cluster.secondsUntil(() -> cluster.readyPods() == 6);
    cluster.roll(Kinds.DAEMON_SET, "agent");
    assertThat(cluster.secondsUntil(() -> cluster.rolled(6))).isBetween(15.0, 16.0);
  }

  @Test
  void surgeKeepsEveryNodeServedWhileNewPodsWaitOutMinReadySeconds() {
    SimulatedCluster cluster = new SimulatedCluster(4);
    cluster.workload(
        Kinds.DAEMON_SET,
        "agent",
        "minReadySeconds: 5, updateStrategy: {rollingUpdate: {maxUnavailable: 0, maxSurge: 2}}");
    cluster.secondsUntil(() -> cluster.readyPods() == 4);
    cluster.advance(6);
    List<Long> ready = new ArrayList<>();
    cluster.onChange(Kinds.POD, (before, after) -> ready.add(cluster.readyPods()));
    cluster.roll(Kinds.DAEMON_SET, "agent");
    // Twice a second to start, five to become available, and upstream's one more.
    assertThat(cluster.secondsUntil(() -> cluster.rolled(4))).isBetween(14.0, 15.0);
    assertThat(ready).containsOnly(4L, 5L, 6L);
  }

  private static void addNodes(SimulatedCluster cluster, int count) {
    IntStream.range(0, count)
        .forEach(
            node ->
                cluster.create(
                    Kinds.NODE,
                    "node-" + node,
                    "status: {conditions: [{type: Ready, status: 'True'}]}"));
    cluster.secondsUntil(
        () ->
            cluster.all(Kinds.NODE).stream()
                .allMatch(node -> node.getSpec().getTaintsCount() == 0));
  }
}
