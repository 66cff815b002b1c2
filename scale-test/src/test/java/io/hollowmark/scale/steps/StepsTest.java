package io.hollowmark.scale.steps;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.client.ApiClient;
import io.hollowmark.kube.client.Engine;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.yaml.YamlFile;
import io.hollowmark.scale.Trial;
import io.hollowmark.scale.cluster.Cluster;
import io.hollowmark.scale.cluster.Layout;
import io.hollowmark.scale.report.Report;
import io.hollowmark.scale.upstream.Teardown;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

@Execution(ExecutionMode.CONCURRENT)
class StepsTest {
  private static final String AGENT = Trial.workload("DaemonSet", "agent", "");

  @Test
  void waitPassesAtTwoOfTwoAndNamesTheTaintedNodeThatItLeftOut() {
    Report report =
        Trial.passed(
            Trial.run(
                """
        pools: [{count: 2}, {name: special, count: 1, taints: ["gpu=yes:NoSchedule"]}]
        steps: [{apply: {manifest: %s}, wait: {}}]
        """
                    .formatted(AGENT)));

    assertThat(report.steps().get(0).message())
        .contains("2 of 2", "special-0", "gpu=yes:NoSchedule");
  }

  @Test
  void expectedCountFollowsNodesThatJoinAndLeaveDuringARollout() {
    Trial.passed(
        Trial.run(
            """
        pools: [{count: 3}]
        steps:
          - apply: {manifest: %s}
          - parallel:
              - wait: {kind: DaemonSet}
              - steps: [{nodes: {add: 3}}, {nodes: {remove: [hollow-node-0]}}]
          - assert: {kind: DaemonSet, each: {status.desiredNumberScheduled: 5, status.numberAvailable: 5}}
        """
                .formatted(
                    Trial.workload(
                        "DaemonSet", "agent", "", "hollowmark.io/start-delay: 5s", "", ""))));
  }

  @Test
  void startDelayOf300MillisecondsIsTimedFinerThanTheApisWholeSeconds() {
    Report report =
        Trial.passed(
            Trial.run(
                """
        pools: [{count: 2}]
        pods: [{set: {start-delay: 300ms}}]
        steps: [{apply: {manifest: %s}, wait: {}}]
        """
                    .formatted(Trial.workload("Deployment", "web", "replicas: 10"))));

    assertThat(report.podStartup())
        .hasSize(5)
        .allSatisfy(
            (phase, latency) -> {
              assertThat(latency.count()).as(phase).isPositive();
              assertThat(latency.p50Millis()).as(phase).isPositive();
            });
    assertThat(report.podStartup().get("pod_startup").p50Millis() % 1000).isNotZero();
  }

  @Test
  void delayThatTheProxyInjectsShowsAtTheNodesAndFailsTheObjective() {
    Report report =
        Trial.run(
            """
        objectives: upstream
        pools: [{count: 2}]
        steps:
          - faults: [{verbs: [patch], resources: [pods/status], delay: 1200ms}]
          - {apply: {manifest: %s}, wait: {}}
        """
                .formatted(AGENT));

    assertThat(report.verdict()).isNotEqualTo(Report.PASSED);
    assertThat(Trial.metric(report, "client.PATCH.pods/status.p50Millis"))
        .isGreaterThanOrEqualTo(1200);
    assertThat(report.reasons())
        .anySatisfy(
            reason ->
                assertThat(reason)
                    .startsWith("client.PATCH.pods/status.p99Millis (sent by kubelet)"));
  }

  @Test
  void everyKindOfWorkloadIsAwaitedPatchedScaledAndDeleted() {
    Trial.passed(
        Trial.run(
            """
        pools: [{count: 3}]
        steps:
          - {apply: {manifest: [%s, %s, %s]}, wait: {}}
          - assert: {kind: Job, each: {status.succeeded: 2}}
          - {scale: {kind: StatefulSet, replicas: 3}, wait: {}}
          - {patch: {kind: ReplicaSet, type: json, with: [{op: replace, path: /spec/replicas, value: 1}]}, wait: {}}
          - assert: {kind: Pod, name: db-*, equals: 3, each: {status.phase: Running}}
          - {nodes: {restart: all}, wait: {}}
          - {delete: {kind: StatefulSet}, wait: {}}
          - assert: {kind: Pod, labels: app=db, equals: 0}
          - assert: {metric: pods.created, equals: 7}
        """
                .formatted(
                    Trial.workload("StatefulSet", "db", "replicas: 2"),
                    Trial.workload("ReplicaSet", "web", "replicas: 2"),
                    Trial.workload(
                        "Job",
                        "work",
                        "completions: 2, parallelism: 2",
                        "hollowmark.io/run-for: 100ms",
                        "restartPolicy: Never",
                        ""))));
  }

  @Test
  void failedAssertionEndsTheRunAndSkipsTheRest() {
    Report report =
        Trial.run(
            """
        pools: [{count: 1}]
        steps:
          - {name: count, assert: {kind: Node, atLeast: 2}}
          - {name: later, pause: 1h}
        """);

    assertThat(report.steps()).extracting(StepResult::verdict).containsExactly("failed", "skipped");
    assertThat(Trial.failures(report))
        .singleElement()
        .asString()
        .contains("trial.yaml:3", "the number of matching nodes is 1, expected at least 2");
  }

  @Test
  void poolGrowsForPendingPodsAndShrinksWhenTheyAreGone() {
    Report report =
        Trial.passed(
            Trial.run(
                """
        pools: [{count: 1, capacity: {cpu: 1}, autoscale: {max: 5, delay: 100ms, scanInterval: 200ms, idleTime: 1s}}]
        steps:
          - {apply: {manifest: %s}, wait: {}}
          - assert: {kind: Event, where: {reason: TriggeredScaleUp}}
          - {delete: {kind: Deployment}, wait: {}}
          - wait: {kind: Node, name: hollow-node-2, for: gone}
        """
                    .formatted(
                        Trial.workload(
                            "Deployment",
                            "web",
                            "replicas: 3",
                            "",
                            "",
                            "resources: {requests: {cpu: 0.75}}"))));

    assertThat(report.pods().peakReady()).isEqualTo(3);
  }

  @Test
  void twoPartitionsEachHoldAPodOfTheSameNamespaceAndName() {
    try (Teardown teardown = new Teardown()) {
      Engine engine = teardown.add(new Engine());
      Layout layout =
          Trial.scenario(
                  "{partitions: [{name: a}, {name: z, namespaces: [z*]}], pools: [{count: 1}], steps: [{pause: 1s}]}")
              .layout();
      Cluster cluster = teardown.add(Cluster.startWithoutScheduler(engine, Trial.EMBEDDED, layout));
      cluster.startNodes(layout.pools());
      cluster.startScheduler();
      Pod twin =
          YamlFile.parse(
                  "pod",
                  "{metadata: {name: twin, namespace: default}, spec: {containers: [{name: c, image: pause}]}}")
              .object(Kinds.POD);

      List<String> addresses =
          cluster.podPartitions().stream()
              .map(
                  partition -> {
                    ApiClient client = engine.client(partition.access(), "test");
                    await()
                        .atMost(Duration.ofMinutes(1))
                        .ignoreExceptions()
                        .until(
                            () ->
                                client.loop().await(() -> client.create(Kinds.POD, twin)) != null);
                    return await()
                        .atMost(Duration.ofMinutes(1))
                        .until(
                            () ->
                                client.loop().await(() -> client.get(Kinds.POD, "default", "twin")),
                            Pods::ready)
                        .getStatus()
                        .getPodIP();
                  })
              .toList();

      assertThat(addresses).hasSize(2).doesNotHaveDuplicates();
    }
  }
}
