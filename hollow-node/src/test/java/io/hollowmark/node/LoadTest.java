package io.hollowmark.node;

import static io.hollowmark.node.Rig.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.node.scripted.Sent;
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

  private final Rig rig = new Rig();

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
    Fleet fleet = rig.start(200, traffic);
    rig.pass(30);
    int timers = quietTimers();
    int watches = rig.server.openWatches();
    // These give every node a pod, and fill the server's history.
    IntStream.range(0, 20).forEach(round -> churn(fleet, round));
    long heap = liveHeap();

    IntStream.range(20, 100).forEach(round -> churn(fleet, round));

    assertThat(quietTimers()).isEqualTo(timers);
    assertThat(rig.server.openWatches()).isEqualTo(watches);

    assertThat(liveHeap() - heap).as("bytes kept after 2,000 more pods").isLessThan(2000 * 100);
    assertThat(fleet.heldAddresses()).isZero();
  }

  private void burst(TrafficMode traffic, int nodes, int pods, int podMillis) {
    rig.start(nodes, traffic);
    rig.pass(25);
    Map<String, Instant> renewed = new HashMap<>();
    checkRenewals(renewed);
    assertThat(renewed).hasSize(nodes);
    rig.server.delay(call -> call.resource().startsWith("pods"), Duration.ofMillis(podMillis));

    IntStream.range(0, pods).forEach(i -> rig.create(pod("p-" + i, i % nodes)));
    rig.until(
        () -> {
          rig.pass(11);
          checkRenewals(renewed);
          return rig.pods().stream().allMatch(Pods::ready);
        });

    assertThat(renewed.values())
        .allMatch(time -> time.isAfter(rig.loop.now().minus(LONGEST_PERIOD)));
  }

  private void checkRenewals(Map<String, Instant> renewed) {
    for (Sent renewal : rig.sent("update leases")) {
      assertThat(
              Duration.between(
                  renewed.getOrDefault(renewal.target().name(), renewal.time()), renewal.time()))
          .isLessThan(LONGEST_PERIOD);
      renewed.put(renewal.target().name(), renewal.time());
    }
    rig.server.log().clear();
  }

  private void churn(Fleet fleet, int round) {
    IntStream.range(25 * round, 25 * (round + 1)).forEach(i -> rig.create(pod("p-" + i, i % 200)));
    rig.pass(2);
    assertThat(fleet.heldAddresses()).isEqualTo(25);
    rig.names(Kinds.POD).forEach(name -> rig.delete(Kinds.POD, name));
    rig.pass(2);
    assertThat(rig.pods()).isEmpty();
    rig.names(Kinds.EVENT).forEach(name -> rig.delete(Kinds.EVENT, name));
    rig.server.log().clear();
  }

  /** The fewest within a second, since a request that is under way has timers of its own. */
  private int quietTimers() {
    return IntStream.range(0, 100)
        .map(
            step -> {
              rig.loop.advance(Duration.ofMillis(10));
              return rig.loop.pendingTasks();
            })
        .min()
        .orElseThrow();
  }

  /** The serial collector compacts fully only every fourth time. */
  private static long liveHeap() {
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
