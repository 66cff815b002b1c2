package io.hollowmark.node;

import static io.hollowmark.node.Rig.node;
import static io.hollowmark.node.Rig.pod;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.hollowmark.k8s.core.v1.NodeCondition;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodStatus;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.time.Times;
import io.hollowmark.node.scripted.Sent;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Nodes that stop, restart or lose their server. */
class RecoveryTest {
  private final Rig rig = new Rig();

  @ParameterizedTest
  @EnumSource(TrafficMode.class)
  void nodeMarkedUnknownIsReadyAgainWithItsPodUntouched(TrafficMode traffic) {
    Fleet fleet = rig.start(1, traffic);
    rig.create(pod("p", 0));
    rig.pass(15);
    PodStatus before = rig.status("p");
    rig.finish(fleet.stop(List.of(node(0))));
    rig.server.log().clear();
    rig.pass(50);
    rig.patch(
        Kinds.NODE,
        node(0),
        "status: {conditions: [{type: Ready, status: Unknown, reason: NodeStatusUnknown}]}");
    rig.patch(Kinds.POD, "p", "status: {conditions: [{type: Ready, status: 'False'}]}");
    rig.pass(20);
    assertThat(rig.server.log()).isEmpty();

    rig.finish(fleet.resume(List.of(node(0))));
    rig.pass(2);

    assertThat(rig.nodeObject(0).getStatus().getConditionsList())
        .extracting(NodeCondition::getType, NodeCondition::getStatus)
        .contains(tuple("Ready", "True"));
    assertThat(rig.condition("p", "Ready")).isEqualTo("True");
    assertThat(rig.status("p").getPodIP()).isEqualTo("240.0.0.1").isEqualTo(before.getPodIP());
    assertThat(rig.container("p")).isEqualTo(before.getContainerStatuses(0));
  }

  @ParameterizedTest
  @EnumSource(TrafficMode.class)
  void outageOfAMinuteIsMetWithPacedRetriesAndNoPodIsMissed(TrafficMode traffic) {
    rig.start(3, traffic);
    rig.create(pod("stays", 0));
    rig.create(pod("goes", 1));
    rig.pass(30);
    int watches = rig.server.openWatches();

    rig.server.kill();
    Instant killed = rig.loop.now();
    rig.delete(Kinds.POD, "goes");
    rig.create(pod("comes", 2));
    rig.pass(60);
    rig.server.revive();
    rig.server.log().clear();
    rig.pass(8);

    // In the second half each node tries its Lease every 7 s, and each watch at most twice.
    assertThat(rig.server.refusedConnections())
        .filteredOn(time -> time.isAfter(killed.plusSeconds(30)))
        .hasSizeBetween(3 * 4, 3 * 5 + 2 * watches);
    assertThat(rig.server.refusedConnections()).hasSizeLessThanOrEqualTo(3 * 18 + 8 * watches);
    assertThat(rig.sent("update leases"))
        .extracting(sent -> sent.target().name())
        .containsOnly(node(0), node(1), node(2));
    rig.pass(130);
    assertThat(rig.server.openWatches()).isEqualTo(watches);
    assertThat(rig.names(Kinds.POD)).containsExactly("comes", "stays");
    assertThat(rig.pods()).allMatch(Pods::ready);
  }

  @ParameterizedTest
  @EnumSource(TrafficMode.class)
  void secondEmulatorTakesOverNodesAndPods(TrafficMode traffic) {
    Fleet first = rig.start(2, traffic);
    IntStream.range(0, 4).forEach(i -> rig.create(pod("old-" + i, i % 2)));
    rig.pass(15);
    List<Pod> old = rig.pods();
    String uid = rig.nodeObject(0).getMetadata().getUid();
    first.close();
    rig.pass(5);

    Instant restarted = rig.loop.now();
    rig.start(2, traffic);
    assertThat(rig.loop.now()).isBefore(restarted.plusSeconds(1));
    IntStream.range(0, 4).forEach(i -> rig.create(pod("young-" + i, i % 2)));
    rig.pass(5);

    assertThat(rig.nodeObject(0).getMetadata().getUid()).isEqualTo(uid);
    assertThat(rig.pods()).containsAll(old).allMatch(Pods::ready);
    assertThat(rig.podIps()).hasSize(8).doesNotHaveDuplicates();
  }

  @ParameterizedTest
  @EnumSource(TrafficMode.class)
  void podThatHadNoAddressBeforeARestartNeverTakesAnothersAfterIt(TrafficMode traffic) {
    Fleet fleet = rig.start(1, traffic);
    rig.create(pod("quick", 0));
    IntStream.range(0, 9).forEach(i -> rig.create(pod("lazy-" + i, 0, "start-delay=30s")));
    rig.pass(5);

    fleet.close();
    rig.start(1, traffic);
    rig.pass(40);

    assertThat(rig.podIps()).hasSize(10).doesNotHaveDuplicates();
  }

  @Test
  void hundredNodesThatRestartListTheirPodsTogetherAndThenWatch() {
    Fleet fleet = rig.start(100);
    rig.pass(30);
    rig.server.log().clear();

    rig.finish(fleet.restart(fleet.names("hollow-node")));
    rig.pass(1);

    List<Sent> lists = rig.sent("list pods");
    assertThat(lists).hasSize(100).extracting(Sent::time).containsOnly(lists.get(0).time());
    assertThat(rig.sent("watch pods"))
        .hasSize(100)
        .allMatch(watch -> watch.time().isAfter(lists.get(0).time()));
  }

  @Test
  void deletedNodeComesBackOnlyWithARestart() {
    Fleet fleet = rig.start(1);
    rig.delete(Kinds.NODE, node(0));
    rig.pass(600);
    assertThat(rig.names(Kinds.NODE)).isEmpty();

    rig.finish(fleet.restart(List.of(node(0))));

    assertThat(rig.names(Kinds.NODE)).containsExactly(node(0));
  }

  static Stream<Arguments> trafficAndSeeds() {
    return Stream.of(TrafficMode.values())
        .flatMap(traffic -> IntStream.range(0, 4).mapToObj(seed -> Arguments.of(traffic, seed)));
  }

  @ParameterizedTest
  @MethodSource("trafficAndSeeds")
  void fleetConvergesWhenATenthOfRequestsFailAndWatchesAreCut(TrafficMode traffic, int seed) {
    SplittableRandom random = new SplittableRandom(seed);
    List<Integer> codes = List.of(429, 500, 503, 504);
    rig.server.refuse(
        call -> random.nextInt(10) == 0 ? codes.get(random.nextInt(codes.size())) : 0);
    rig.server.loseAnswers(call -> random.nextInt(20) == 0);
    rig.server.cutWatchesAfter(Duration.ofSeconds(5));

    Fleet fleet =
        rig.start(
            rig.config(
                List.of(
                    NodePool.of(10)
                        .shaped(
                            "hollow-node",
                            NodePool.of(0).capacity(),
                            Map.of("node-role.kubernetes.io/worker", ""),
                            List.of())),
                FleetOptions.DEFAULT.withTraffic(traffic)));
    for (int i = 0; i < 30; i++) {
      rig.create(pod("stays-" + i, i % 10));
      rig.create(pod("goes-" + i, i % 10));
      rig.create(Rig.with(pod("task-" + i, i % 10, "run-for=3s"), "restartPolicy: Never"));
    }
    for (int i = 0; i < 30; i++) {
      rig.delete(Kinds.POD, "goes-" + i);
      rig.loop.advance(Duration.ofMillis(200));
    }
    rig.finish(fleet.restart(List.of(node(0), node(1), node(2))));
    rig.pass(180);

    assertThat(rig.pods())
        .hasSize(60)
        .allMatch(
            pod ->
                pod.getMetadata().getName().startsWith("stays")
                    ? Pods.ready(pod)
                    : pod.getStatus().getPhase().equals("Succeeded"));
    assertThat(rig.pods().stream().filter(Pods::ready).map(pod -> pod.getStatus().getPodIP()))
        .hasSize(30)
        .doesNotHaveDuplicates();
    assertThat(fleet.heldAddresses()).isEqualTo(30);
    assertThat(rig.server.all(Kinds.LEASE))
        .hasSize(10)
        .allMatch(
            lease ->
                Times.instant(lease.getSpec().getRenewTime())
                    .isAfter(rig.loop.now().minusSeconds(12)));
    assertThat(rig.server.all(Kinds.NODE))
        .hasSize(10)
        .allSatisfy(
            node -> {
              assertThat(node.getMetadata().getLabelsMap())
                  .containsKey("node-role.kubernetes.io/worker");
              assertThat(node.getStatus().getConditionsList())
                  .extracting(NodeCondition::getReason)
                  .contains("KubeletReady");
            });
  }

  @Test
  void nodeThatRegistersAgainGetsItsRoleEvenIfTheFirstTryFails() {
    Fleet fleet =
        rig.start(
            rig.config(
                List.of(
                    NodePool.of(1)
                        .shaped(
                            "hollow-node",
                            NodePool.of(0).capacity(),
                            Map.of("node-role.kubernetes.io/worker", ""),
                            List.of())),
                FleetOptions.DEFAULT));
    rig.delete(Kinds.NODE, node(0));
    Set<String> failing = new HashSet<>(List.of("PATCH nodes"));
    rig.server.refuse(call -> failing.remove(call.verb() + " " + call.resource()) ? 500 : 0);

    rig.finish(fleet.restart(List.of(node(0))));

    assertThat(failing).isEmpty();
    assertThat(rig.nodeObject(0).getMetadata().getLabelsMap())
        .containsKey("node-role.kubernetes.io/worker");
  }
}
