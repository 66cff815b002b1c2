package io.hollowmark.node;

import static io.hollowmark.node.FleetFixture.node;
import static io.hollowmark.node.FleetFixture.pod;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.hollowmark.k8s.core.v1.NodeCondition;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodStatus;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.time.Times;
import io.hollowmark.node.audit.AuditEvent;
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
  private final FleetFixture fixture = new FleetFixture();

  @ParameterizedTest
  @EnumSource(TrafficMode.class)
  void nodeMarkedUnknownIsReadyAgainWithItsPodUntouched(TrafficMode traffic) {
    Fleet fleet = fixture.start(1, traffic);
    fixture.create(pod("p", 0));
    fixture.pass(15);
    PodStatus before = fixture.status("p");
    fixture.finish(fleet.stop(List.of(node(0))));
    fixture.server.log().clear();
    fixture.pass(50);
    fixture.patchStatus(
        Kinds.NODE,
        node(0),
        "status: {conditions: [{type: Ready, status: Unknown, reason: NodeStatusUnknown}]}");
    fixture.patchStatus(Kinds.POD, "p", "status: {conditions: [{type: Ready, status: 'False'}]}");
    fixture.pass(20);
    assertThat(fixture.server.log()).isEmpty();

    fixture.finish(fleet.resume(List.of(node(0))));
    fixture.pass(2);

    assertThat(fixture.nodeObject(0).getStatus().getConditionsList())
        .extracting(NodeCondition::getType, NodeCondition::getStatus)
        .contains(tuple("Ready", "True"));
    assertThat(fixture.condition("p", "Ready")).isEqualTo("True");
    assertThat(fixture.status("p").getPodIP()).isEqualTo("240.0.0.1").isEqualTo(before.getPodIP());
    assertThat(fixture.container("p")).isEqualTo(before.getContainerStatuses(0));
  }

  @ParameterizedTest
  @EnumSource(TrafficMode.class)
  void outageOfAMinuteIsMetWithPacedRetriesAndNoPodIsMissed(TrafficMode traffic) {
    fixture.start(3, traffic);
    fixture.create(pod("stays", 0));
    fixture.create(pod("goes", 1));
    fixture.pass(30);
    int watches = fixture.server.faults().openWatches();

    fixture.server.kill();
    Instant killed = fixture.loop.now();
    fixture.delete(Kinds.POD, "goes");
    fixture.create(pod("comes", 2));
    fixture.pass(60);
    fixture.server.revive();
    fixture.server.log().clear();
    fixture.pass(8);

    // In the second half each node tries its Lease every 7 s, and each watch at most twice.
    assertThat(fixture.server.faults().refusedConnections())
        .filteredOn(time -> time.isAfter(killed.plusSeconds(30)))
        .hasSizeBetween(3 * 4, 3 * 5 + 2 * watches);
    assertThat(fixture.server.faults().refusedConnections())
        .hasSizeLessThanOrEqualTo(3 * 18 + 8 * watches);
    assertThat(fixture.sent("update leases"))
        .extracting(sent -> sent.info().name())
        .containsOnly(node(0), node(1), node(2));
    fixture.pass(130);
    assertThat(fixture.server.faults().openWatches()).isEqualTo(watches);
    assertThat(fixture.names(Kinds.POD)).containsExactly("comes", "stays");
    assertThat(fixture.pods()).allMatch(Pods::ready);
  }

  @ParameterizedTest
  @EnumSource(TrafficMode.class)
  void secondEmulatorTakesOverNodesAndPods(TrafficMode traffic) {
    Fleet first = fixture.start(2, traffic);
    IntStream.range(0, 4).forEach(i -> fixture.create(pod("old-" + i, i % 2)));
    fixture.pass(15);
    List<Pod> old = fixture.pods();
    String uid = fixture.nodeObject(0).getMetadata().getUid();
    first.close();
    fixture.pass(5);

    Instant restarted = fixture.loop.now();
    fixture.start(2, traffic);
    assertThat(fixture.loop.now()).isBefore(restarted.plusSeconds(1));
    IntStream.range(0, 4).forEach(i -> fixture.create(pod("young-" + i, i % 2)));
    fixture.pass(5);

    assertThat(fixture.nodeObject(0).getMetadata().getUid()).isEqualTo(uid);
    assertThat(fixture.pods()).containsAll(old).allMatch(Pods::ready);
    assertThat(fixture.podIps()).hasSize(8).doesNotHaveDuplicates();
  }

  @ParameterizedTest
  @EnumSource(TrafficMode.class)
  void podThatHadNoAddressBeforeARestartNeverTakesAnothersAfterIt(TrafficMode traffic) {
    Fleet fleet = fixture.start(1, traffic);
    fixture.create(pod("quick", 0));
    IntStream.range(0, 9).forEach(i -> fixture.create(pod("lazy-" + i, 0, "start-delay=30s")));
    fixture.pass(5);

    fleet.close();
    fixture.start(1, traffic);
    fixture.pass(40);

    assertThat(fixture.podIps()).hasSize(10).doesNotHaveDuplicates();
  }

  @Test
  void hundredNodesThatRestartListTheirPodsTogetherAndThenWatch() {
    Fleet fleet = fixture.start(100);
    fixture.pass(30);
    fixture.server.log().clear();

    fixture.finish(fleet.restart(fleet.names("hollow-node")));
    fixture.pass(1);

    List<AuditEvent> lists = fixture.sent("list pods");
    assertThat(lists).hasSize(100).extracting(AuditEvent::time).containsOnly(lists.get(0).time());
    assertThat(fixture.sent("watch pods"))
        .hasSize(100)
        .allMatch(watch -> watch.time().isAfter(lists.get(0).time()));
  }

  @Test
  void deletedNodeComesBackOnlyWithARestart() {
    Fleet fleet = fixture.start(1);
    fixture.delete(Kinds.NODE, node(0));
    fixture.pass(600);
    assertThat(fixture.names(Kinds.NODE)).isEmpty();

    fixture.finish(fleet.restart(List.of(node(0))));

    assertThat(fixture.names(Kinds.NODE)).containsExactly(node(0));
  }

  @Test
  void nodeThatIsDeletedBeforeItsStatusReportIsAnsweredGoesOnChecking() {
    fixture.start(1);
    fixture.pass(30);
    fixture.server.faults().delayAnswers("patch nodes/status"::equals, Duration.ofSeconds(5));
    String version = fixture.nodeObject(0).getMetadata().getResourceVersion();
    fixture.until(() -> !fixture.nodeObject(0).getMetadata().getResourceVersion().equals(version));

    fixture.delete(Kinds.NODE, node(0));
    fixture.server.log().clear();
    fixture.pass(30);

    assertThat(fixture.sent("patch nodes/status"))
        .extracting(AuditEvent::code)
        .containsExactly(200);
    assertThat(fixture.sent("get nodes")).extracting(AuditEvent::code).contains(404);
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
    fixture
        .server
        .faults()
        .refuse(what -> random.nextInt(10) == 0 ? codes.get(random.nextInt(codes.size())) : 0);
    fixture.server.faults().loseAnswers(what -> random.nextInt(20) == 0);
    fixture.server.faults().cutWatchesAfter(Duration.ofSeconds(5));

    Fleet fleet =
        fixture.start(
            fixture.config(
                List.of(
                    NodePool.of(10)
                        .shaped(
                            "hollow-node",
                            NodePool.of(0).capacity(),
                            Map.of("node-role.kubernetes.io/worker", ""),
                            List.of())),
                FleetOptions.DEFAULT.withTraffic(traffic)));
    for (int i = 0; i < 30; i++) {
      fixture.create(pod("stays-" + i, i % 10));
      fixture.create(pod("goes-" + i, i % 10));
      fixture.create(
          FleetFixture.with(pod("task-" + i, i % 10, "run-for=3s"), "restartPolicy: Never"));
    }
    for (int i = 0; i < 30; i++) {
      fixture.delete(Kinds.POD, "goes-" + i);
      fixture.loop.advance(Duration.ofMillis(200));
    }
    fixture.finish(fleet.restart(List.of(node(0), node(1), node(2))));
    fixture.pass(180);

    assertThat(fixture.pods())
        .hasSize(60)
        .allMatch(
            pod ->
                pod.getMetadata().getName().startsWith("stays")
                    ? Pods.ready(pod)
                    : pod.getStatus().getPhase().equals("Succeeded"));
    assertThat(fixture.pods().stream().filter(Pods::ready).map(pod -> pod.getStatus().getPodIP()))
        .hasSize(30)
        .doesNotHaveDuplicates();
    assertThat(fleet.heldAddresses()).isEqualTo(30);
    assertThat(fixture.server.all(Kinds.LEASE))
        .hasSize(10)
        .allMatch(
            lease ->
                Times.instant(lease.getSpec().getRenewTime())
                    .isAfter(fixture.loop.now().minusSeconds(12)));
    assertThat(fixture.server.all(Kinds.NODE))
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
        fixture.start(
            fixture.config(
                List.of(
                    NodePool.of(1)
                        .shaped(
                            "hollow-node",
                            NodePool.of(0).capacity(),
                            Map.of("node-role.kubernetes.io/worker", ""),
                            List.of())),
                FleetOptions.DEFAULT));
    fixture.delete(Kinds.NODE, node(0));
    Set<String> failing = new HashSet<>(List.of("patch nodes"));
    fixture.server.faults().refuse(what -> failing.remove(what) ? 500 : 0);

    fixture.finish(fleet.restart(List.of(node(0))));

    assertThat(failing).isEmpty();
    assertThat(fixture.nodeObject(0).getMetadata().getLabelsMap())
        .containsKey("node-role.kubernetes.io/worker");
  }
}
