package io.hollowmark.node;

import static io.hollowmark.node.FleetFixture.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.node.audit.AuditEvent;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryMXBean;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** What much pod work must not do to a fleet. */
class LoadTest {
  private static final Duration LONGEST_PERIOD = Duration.ofMillis(10_410);

  private final FleetFixture fixture = new FleetFixture();

  /**
   * On one node the pods use up the kubelet's rate limit; with lean traffic they fill the shared
   * connection.
   */
  @ParameterizedTest
  @CsvSource({"KUBELET, 1, 110, 2", "LEAN, 100, 1000, 3000"})
  void heartbeatsDoNotQueueBehindPodWork(TrafficMode traffic, int nodes, int pods, int podMillis) {
    burst(traffic, nodes, pods, podMillis);
  }

  @Tag("full")
  @ParameterizedTest
  @EnumSource(TrafficMode.class)
  void noLeaseIsLateWhenAThousandNodesGetTenThousandPods(TrafficMode traffic) {
    burst(traffic, 1000, 10_000, 500);
  }

  @ParameterizedTest
  @EnumSource(TrafficMode.class)
  void hundredRoundsOfPodsLeaveNothingBehind(TrafficMode traffic) {
    Fleet fleet = fixture.start(200, traffic);
    fixture.pass(30);
    int timers = quietTimers();
    int watches = fixture.server.faults().openWatches();
    // These give every node a pod.
    IntStream.range(0, 20).forEach(round -> churn(fleet, round));
    long heap = liveHeap();
    fixture.pass(30);

    IntStream.range(20, 100).forEach(round -> churn(fleet, round));

    assertThat(quietTimers()).isEqualTo(timers);
    assertThat(fixture.server.faults().openWatches()).isEqualTo(watches);

    assertThat(liveHeap() - heap).as("bytes kept after 2,000 more pods").isLessThan(2000 * 100);
    assertThat(fleet.heldAddresses()).isZero();
  }

  private void burst(TrafficMode traffic, int nodes, int pods, int podMillis) {
    fixture.start(nodes, traffic);
    fixture.pass(25);
    Map<String, Instant> renewed = new HashMap<>();
    checkRenewals(renewed);
    assertThat(renewed).hasSize(nodes);
    fixture.server.faults().delay(what -> what.contains(" pods"), Duration.ofMillis(podMillis));

    IntStream.range(0, pods).forEach(i -> fixture.create(pod("p-" + i, i % nodes)));
    fixture.until(
        () -> {
          fixture.pass(11);
          checkRenewals(renewed);
          return fixture.pods().stream().allMatch(Pods::ready);
        });

    assertThat(renewed.values())
        .allMatch(time -> time.isAfter(fixture.loop.now().minus(LONGEST_PERIOD)));
  }

  private void checkRenewals(Map<String, Instant> renewed) {
    for (AuditEvent renewal : fixture.sent("update leases")) {
      assertThat(
              Duration.between(
                  renewed.getOrDefault(renewal.info().name(), renewal.time()), renewal.time()))
          .isLessThan(LONGEST_PERIOD);
      renewed.put(renewal.info().name(), renewal.time());
    }
    fixture.server.log().clear();
  }

  private void churn(Fleet fleet, int round) {
    IntStream.range(25 * round, 25 * (round + 1))
        .forEach(i -> fixture.create(pod("p-" + i, i % 200)));
    fixture.pass(2);
    assertThat(fleet.heldAddresses()).isEqualTo(25);
    fixture.names(Kinds.POD).forEach(name -> fixture.delete(Kinds.POD, name));
    fixture.pass(2);
    assertThat(fixture.pods()).isEmpty();
    fixture.names(Kinds.EVENT).forEach(name -> fixture.delete(Kinds.EVENT, name));
    fixture.server.log().clear();
  }

  /** The fewest within a second, since a request that is under way has timers of its own. */
  private int quietTimers() {
    return IntStream.range(0, 100)
        .map(
            step -> {
              fixture.loop.advance(Duration.ofMillis(10));
              return fixture.loop.pendingTasks();
            })
        .min()
        .orElseThrow();
  }

  /**
   * Without the server's history of changes. The serial collector compacts fully only every fourth
   * time.
   */
  private long liveHeap() {
    fixture.server.forgetHistory();
    MemoryMXBean memory = ManagementFactory.getMemoryMXBean();
    return IntStream.range(0, 4)
        .mapToLong(
            turn -> {
              memory.gc();
              return memory.getHeapMemoryUsage().getUsed();
            })
        .min()
        .orElseThrow();
  }
}
