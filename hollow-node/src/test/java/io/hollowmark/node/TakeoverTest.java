package io.hollowmark.node;

import static io.hollowmark.node.FleetFixture.node;
import static io.hollowmark.node.FleetFixture.pod;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.condition.OS.LINUX;

import io.hollowmark.client.ApiClient;
import io.hollowmark.client.guard.LeaseHolders;
import io.hollowmark.k8s.coordination.v1.Lease;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.time.Times;
import io.hollowmark.runtime.HolderIdentity;
import io.hollowmark.runtime.loop.CannotRun;
import io.hollowmark.runtime.loop.Future;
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

  private final FleetFixture fixture = new FleetFixture();

  @ParameterizedTest
  @EnumSource(TrafficMode.class)
  void nodesOfALiveFleetAreRefusedEvenOneThatItHasStopped(TrafficMode traffic) {
    Fleet first = fixture.start(2, traffic);
    fixture.pass(15);
    fixture.finish(first.stop(List.of(node(0))));
    List<Node> before = fixture.server.all(Kinds.NODE);

    assertThatThrownBy(() -> fixture.start(3, traffic))
        .isInstanceOf(CannotRun.class)
        .hasMessageContaining("is run by another process");
    assertThat(fixture.server.all(Kinds.NODE))
        .extracting(LeaseHolders::holderOf)
        .isEqualTo(before.stream().map(LeaseHolders::holderOf).toList());
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void leaseThatAnyoneRenewsKeepsItsNodeThoughTheirClockIsWrongOrItsHolderHasEnded(boolean named) {
    leftBy(named ? ENDED : new HolderIdentity(""));
    UnaryOperator<Instant> slowClock = now -> now.minus(Duration.ofDays(1));
    renew(slowClock.apply(fixture.loop.now()));
    fixture.loop.every(Duration.ofSeconds(10), () -> renew(slowClock.apply(fixture.loop.now())));

    assertThatThrownBy(() -> fixture.start(1)).hasMessageContaining("renews its Lease");
  }

  @Test
  @EnabledOnOs(LINUX)
  void nodeOfAProcessThatEndedOnThisMachineIsTakenAtOnce() {
    leftBy(ENDED);
    Instant begun = fixture.loop.now();

    fixture.start(1);

    assertThat(fixture.loop.now()).isBefore(begun.plusSeconds(2));
    assertThat(LeaseHolders.holderOf(fixture.nodeObject(0)).inThisProcess()).isTrue();
  }

  @Test
  void nodeOfAnotherMachineIsTakenOnceItsLeaseHasBeenSilent() {
    leftBy(new HolderIdentity("elsewhere"));
    Instant begun = fixture.loop.now();

    fixture.start(1);

    assertThat(fixture.loop.now()).isBetween(begun.plusSeconds(25), begun.plusSeconds(28));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void ofTwoFleetsThatStartTogetherOneGetsEveryNode(boolean nodesExist) {
    if (nodesExist) {
      fixture.start(3).close();
    }
    fixture.server.faults().delay(what -> !what.startsWith("get "), Duration.ofMillis(300));
    List<Future<Fleet>> starts = List.of(launch(), launch());
    fixture.until(() -> starts.stream().allMatch(Future::isComplete));
    fixture.create(pod("p", 2));
    fixture.pass(30);

    assertThat(starts).filteredOn(Future::succeeded).hasSize(1);
    assertThat(fixture.server.all(Kinds.NODE).stream().map(LeaseHolders::holderOf).distinct())
        .hasSize(1);
    assertThat(fixture.get("p")).matches(Pods::ready);
  }

  @Test
  void nodeStopsWhenAnotherProcessHasTakenItsNode() {
    fixture.start(1);
    fixture.pass(15);
    fixture.patch(Kinds.NODE, node(0), "metadata: {labels: {hollowmark.io/holder: elsewhere}}");
    fixture.pass(1);
    fixture.server.log().clear();
    fixture.pass(60);

    assertThat(fixture.sent("update leases")).isEmpty();
  }

  private Future<Fleet> launch() {
    return fixture.launch(fixture.config(3, FleetOptions.DEFAULT));
  }

  private void leftBy(HolderIdentity holder) {
    fixture.create(
        Kinds.NODE,
        "metadata: {name: hollow-node-0, labels: {hollowmark.io/node: 'true', hollowmark.io/holder: '%s'}}"
            .formatted(holder.id()));
    fixture.create(Kinds.LEASE, "metadata: {name: hollow-node-0, namespace: kube-node-lease}");
    renew(holder.renewTime(fixture.loop.now()));
    fixture.pass(0);
  }

  private void renew(Instant time) {
    ApiClient admin = fixture.server.admin();
    admin
        .get(Kinds.LEASE, "kube-node-lease", node(0))
        .onSuccess(
            old -> {
              Lease.Builder lease = old.toBuilder();
              lease.getSpecBuilder().setRenewTime(Times.micro(time));
              admin.update(Kinds.LEASE, lease.build());
            });
  }
}
