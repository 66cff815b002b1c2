package io.hollowmark.node;

import static io.hollowmark.node.Rig.node;
import static io.hollowmark.node.Rig.pod;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.condition.OS.LINUX;

import io.hollowmark.client.Call;
import io.hollowmark.client.guard.LeaseHolders;
import io.hollowmark.k8s.coordination.v1.Lease;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.time.Times;
import io.hollowmark.node.scripted.ScriptedServer;
import io.hollowmark.runtime.CannotRun;
import io.hollowmark.runtime.Future;
import io.hollowmark.runtime.HolderIdentity;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A Node has one kubelet at a time. */
class TakeoverTest {
  /** This process's id with another start time: one that has ended on this machine. */
  private static final HolderIdentity ENDED =
      new HolderIdentity(HolderIdentity.create().id().replaceFirst("\\d+-\\d+$", "0-1"));

  private final Rig rig = new Rig();

  @ParameterizedTest
  @EnumSource(TrafficMode.class)
  void nodesOfALiveFleetAreRefusedEvenOneThatItHasStopped(TrafficMode traffic) {
    Fleet first = rig.start(2, traffic);
    rig.pass(15);
    rig.finish(first.stop(List.of(node(0))));
    List<Node> before = rig.server.all(Kinds.NODE);

    assertThatThrownBy(() -> rig.start(3, traffic))
        .isInstanceOf(CannotRun.class)
        .hasMessageContaining("is run by another process");
    assertThat(rig.server.all(Kinds.NODE))
        .extracting(LeaseHolders::holderOf)
        .isEqualTo(before.stream().map(LeaseHolders::holderOf).toList());
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void leaseThatAnyoneRenewsKeepsItsNodeThoughTheirClockIsWrongOrItsHolderHasEnded(boolean named) {
    leftBy(named ? ENDED : new HolderIdentity(""));
    UnaryOperator<Instant> slowClock = now -> now.minus(Duration.ofDays(1));
    renew(slowClock.apply(rig.loop.now()));
    rig.loop.every(Duration.ofSeconds(10), () -> renew(slowClock.apply(rig.loop.now())));

    assertThatThrownBy(() -> rig.start(1)).hasMessageContaining("renews its Lease");
  }

  @Test
  @EnabledOnOs(LINUX)
  void nodeOfAProcessThatEndedOnThisMachineIsTakenAtOnce() {
    leftBy(ENDED);
    Instant begun = rig.loop.now();

    rig.start(1);

    assertThat(rig.loop.now()).isBefore(begun.plusSeconds(2));
    assertThat(LeaseHolders.holderOf(rig.nodeObject(0)).inThisProcess()).isTrue();
  }

  @Test
  void nodeOfAnotherMachineIsTakenOnceItsLeaseHasBeenSilent() {
    leftBy(new HolderIdentity("elsewhere"));
    Instant begun = rig.loop.now();

    rig.start(1);

    assertThat(rig.loop.now()).isBetween(begun.plusSeconds(25), begun.plusSeconds(28));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void ofTwoFleetsThatStartTogetherOneGetsEveryNode(boolean nodesExist) {
    if (nodesExist) {
      rig.start(3).close();
    }
    rig.server.delay(call -> call.verb() != Call.Verb.GET, Duration.ofMillis(300));
    List<Future<Fleet>> starts = List.of(launch(), launch());
    rig.until(() -> starts.stream().allMatch(Future::isComplete));
    rig.create(pod("p", 2));
    rig.pass(30);

    assertThat(starts).filteredOn(Future::succeeded).hasSize(1);
    assertThat(rig.server.all(Kinds.NODE).stream().map(LeaseHolders::holderOf).distinct())
        .hasSize(1);
    assertThat(rig.get("p")).matches(Pods::ready);
  }

  @Test
  void nodeStopsWhenAnotherProcessHasTakenItsNode() {
    rig.start(1);
    rig.pass(15);
    rig.patch(Kinds.NODE, node(0), "metadata: {labels: {hollowmark.io/holder: elsewhere}}");
    rig.pass(1);
    rig.server.log().clear();
    rig.pass(60);

    assertThat(rig.sent("update leases")).isEmpty();
  }

  private Future<Fleet> launch() {
    return Fleet.launch(
        ScriptedServer.network(rig.loop, List.of(rig.server)), rig.config(3, FleetOptions.DEFAULT));
  }

  private void leftBy(HolderIdentity holder) {
    rig.create(
        Kinds.NODE,
        "metadata: {name: hollow-node-0, labels: {hollowmark.io/node: 'true', hollowmark.io/holder: '%s'}}"
            .formatted(holder.id()));
    rig.create(Kinds.LEASE, "metadata: {name: hollow-node-0, namespace: kube-node-lease}");
    renew(holder.renewTime(rig.loop.now()));
  }

  private void renew(Instant time) {
    Lease.Builder lease = rig.server.get(Kinds.LEASE, "kube-node-lease", node(0)).toBuilder();
    lease.getSpecBuilder().setRenewTime(Times.micro(time));
    rig.server.perform(
        Call.to(Call.Verb.PUT, Kinds.LEASE, lease.getMetadata()).body(Kinds.LEASE, lease.build()));
  }
}
