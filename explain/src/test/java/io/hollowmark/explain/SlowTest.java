package io.hollowmark.explain;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SlowTest {
  private static final String UNBOUND =
      "{metadata: {creationTimestamp: @0}, spec: {nodeName: ''}, status: {phase: Pending, conditions: []}}";

  private final DumpBuilder cluster = new DumpBuilder().node("a").node("b").node("c");

  @ParameterizedTest
  @CsvSource({
    "18, 2, starting (image pulls, 18s",
    "1, 19, readiness, 19s",
    "1, 2, stopping old pods, 17s"
  })
  void finishedPodsDecideThePhaseAndTheTimeLeft(int pull, int probe, String phase, String time) {
    Finding slow = rollout(pull, probe).pod("new", "DaemonSet/agent", "", UNBOUND).named();

    assertThat(slow.cause()).isEqualTo("slow");
    assertThat(slow.evidence())
        .contains("goes to " + phase, time + " of a round of 20s", "7 rounds", "About 2m");
    assertThat(slow.advice()).startsWith("Raise maxUnavailable").doesNotContain("rate limit");
  }

  @Test
  void podThatOutlastsAWholeRoundDecidesAndLeavesNoEstimate() {
    Finding slow =
        rollout(1, 19)
            .pod(
                "new",
                "DaemonSet/agent",
                "a",
                "{metadata: {creationTimestamp: @-40}, status: {phase: Pending, conditions: []}}")
            .named();

    assertThat(slow.evidence())
        .contains("goes to starting", "for up to 40s")
        .doesNotContain("is left");
  }

  @Test
  void noPhaseIsBlamedBeforeAnyPodHasShownOne() {
    Finding slow = cluster.pod("p", "", "", UNBOUND).named();

    assertThat(slow.evidence()).contains("too early");
    assertThat(slow.advice()).isEmpty();
  }

  @Test
  void oneNodesFastClockAgesNothingElse() {
    cluster
        .node(
            "c",
            "{status: {conditions: [{type: Ready, status: 'True', lastHeartbeatTime: @7200}]}}")
        .pod(
            "there",
            "",
            "c",
            "{status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: @7100}]}}")
        .warning(
            "there",
            "Unhealthy",
            "once",
            "{lastTimestamp: @7000, source: {component: kubelet, host: c}}")
        .pod(
            "young",
            "",
            "a",
            "{metadata: {creationTimestamp: @-2}, status: {phase: Pending, startTime: null, conditions: []}}");

    assertThat(cluster.named().cause()).isEqualTo("slow");
  }

  @Test
  void timeThatMostNodesAgreeOnDoesAgeAPod() {
    List.of("a", "b")
        .forEach(
            node ->
                cluster.node(
                    node,
                    "{status: {conditions: [{type: Ready, status: 'True', lastHeartbeatTime: @60}]}}"));
    cluster.pod(
        "young",
        "",
        "a",
        "{metadata: {creationTimestamp: @-2}, status: {phase: Pending, startTime: null, conditions: []}}");

    assertThat(cluster.named().cause()).isEqualTo("not-started");
  }

  /** Ten daemon pods, of which three have been replaced, one every 20 s, and a fourth is gone. */
  private DumpBuilder rollout(int pull, int probe) {
    cluster.workload(
        "DaemonSet",
        "agent",
        "{status: {desiredNumberScheduled: 10, updatedNumberScheduled: 4, numberAvailable: 9}}");
    for (int i = 0; i < 6; i++) {
      cluster.pod("old-" + i, "DaemonSet/agent", "a");
    }
    for (int created = -60; created < 0; created += 20) {
      cluster.pod(
          "done" + created,
          "DaemonSet/agent",
          "a",
          """
          {metadata: {creationTimestamp: @%1$d}, status: {containerStatuses: [{name: c, state: {running: {startedAt: @%2$d}}}],
           conditions: [{type: PodScheduled, status: 'True', lastTransitionTime: @%1$d}, {type: Ready, status: 'True', lastTransitionTime: @%3$d}]}}"""
              .formatted(created, created + pull, created + pull + probe));
    }
    return cluster;
  }
}
