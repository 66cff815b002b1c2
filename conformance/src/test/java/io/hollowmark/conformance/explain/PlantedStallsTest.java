package io.hollowmark.conformance.explain;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.apiserver.ApiServer;
import io.hollowmark.apiserver.request.Listening;
import io.hollowmark.client.RateLimit;
import io.hollowmark.client.config.ClusterAccess;
import io.hollowmark.cluster.ClusterPlan;
import io.hollowmark.controllers.Controllers;
import io.hollowmark.controllers.ControllersConfig;
import io.hollowmark.explain.Finding;
import io.hollowmark.network.RealEnvironment;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.Teardown;
import io.hollowmark.runtime.pki.CertificateAuthority;
import io.hollowmark.scenario.TestRuns;
import io.hollowmark.scenario.run.Report;
import io.hollowmark.scenario.run.Summary;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Each cause, planted in a live cluster, in another kind of workload than its recorded dump has
 * where that can be.
 */
@Execution(ExecutionMode.CONCURRENT)
class PlantedStallsTest {
  private static final String TWO = "replicas: 2";
  private static final String NEVER = "restartPolicy: Never";
  private static final String NEW_TEMPLATE =
      "with: {spec: {template: {metadata: {annotations: {a: b}}}}}";

  @Test
  void faultsOfATemplateEachGetTheirOwnCause() {
    Map<String, String> planted =
        Map.ofEntries(
            Map.entry(
                "creation-refused",
                TestRuns.workload(
                    "Deployment", "creation-refused", TWO, "", "serviceAccountName: absent", "")),
            Map.entry(
                "unschedulable",
                TestRuns.workload(
                    "StatefulSet",
                    "unschedulable",
                    TWO,
                    "",
                    "",
                    "resources: {requests: {cpu: 9}}")),
            Map.entry(
                "daemon-overhead",
                TestRuns.workload(
                    "Deployment",
                    "daemon-overhead",
                    TWO,
                    "",
                    "",
                    "resources: {requests: {cpu: 3500m}}")),
            Map.entry(
                "not-scheduled",
                TestRuns.workload(
                    "Job", "not-scheduled", "", "", NEVER + ", schedulerName: nobody", "")),
            Map.entry(
                "no-eligible-nodes",
                TestRuns.workload(
                    "DaemonSet", "no-eligible-nodes", "", "", "nodeSelector: {disk: tape}", "")),
            Map.entry(
                "kubelet-rejected",
                "{apiVersion: v1, kind: Pod, metadata: {name: kubelet-rejected}, spec: {nodeName: hollow-node-0, containers: [{name: c, image: pause, resources: {requests: {cpu: 9}}}]}}"),
            Map.entry(
                "image-pull",
                TestRuns.workload(
                    "DaemonSet", "image-pull", "", "hollowmark.io/image-pull: fail", "", "")),
            Map.entry(
                "crash-loop",
                TestRuns.workload(
                    "StatefulSet",
                    "crash-loop",
                    TWO,
                    "hollowmark.io/run-for: 10ms, hollowmark.io/exit-code: '1'",
                    "",
                    "")),
            Map.entry(
                "missing-config",
                TestRuns.workload(
                    "Job",
                    "missing-config",
                    "",
                    "",
                    NEVER + ", volumes: [{name: v, secret: {secretName: absent}}]",
                    "volumeMounts: [{name: v, mountPath: /v}]")),
            Map.entry(
                "never-ready",
                TestRuns.workload(
                    "DaemonSet",
                    "never-ready",
                    "",
                    "",
                    "readinessGates: [{conditionType: example.test/open}]",
                    "")),
            Map.entry(
                "min-ready",
                TestRuns.workload("StatefulSet", "min-ready", "minReadySeconds: 3600")),
            Map.entry(
                "slow",
                TestRuns.workload(
                    "Deployment", "slow", TWO, "hollowmark.io/image-pull: 1h", "", "")));

    Report report =
        TestRuns.run(
            """
        pools: [{count: 3, capacity: {cpu: 4}}]
        steps:
          - {apply: {manifest: %s}, wait: {}}
          - parallel: [%s]
        """
                .formatted(
                    TestRuns.workload(
                        "DaemonSet", "healthy", "", "", "", "resources: {requests: {cpu: 1}}"),
                    planted.values().stream()
                        .map(
                            manifest ->
                                "{apply: {manifest: " + manifest + "}, wait: {stallAfter: 8s}}")
                        .collect(joining(", "))));

    assertThat(report.findings())
        .as(Summary.of(report))
        .extracting(finding -> finding.cause() + " " + finding.object().replaceAll(".*/", ""))
        .containsExactlyInAnyOrderElementsOf(
            planted.keySet().stream().map(cause -> cause + " " + cause).toList());
  }

  @Test
  void heldUpdateAndFinalizerAreToldApart() {
    assertThat(
            findings(
                """
        pools: [{count: 2}]
        steps:
          - {apply: {manifest: [%s, %s]}, wait: {}}
          - patch: {kind: Pod, name: db-0, with: {metadata: {finalizers: [example.test/hold]}}}
          - parallel:
              - {patch: {kind: StatefulSet, %3$s}, wait: {stallAfter: 6s}}
              - {patch: {kind: DaemonSet, %3$s}, wait: {stallAfter: 6s}}
        """
                    .formatted(
                        TestRuns.workload("StatefulSet", "db", ""),
                        TestRuns.workload("DaemonSet", "agent", "updateStrategy: {type: OnDelete}"),
                        NEW_TEMPLATE)))
        .containsExactlyInAnyOrder(
            "stuck-terminating statefulset/default/db []",
            "update-held daemonset/default/agent []");
  }

  @Test
  void silentNodeThatStillCountsAsReadyDoesNotStartItsPod() {
    assertThat(
            findings(
                """
        pools: [{count: 2}]
        steps:
          - nodes: {stop: [hollow-node-1]}
          - {apply: {manifest: %s}, wait: {stallAfter: 6s}}
        """
                    .formatted(TestRuns.workload("DaemonSet", "agent", ""))))
        .containsExactly("not-started daemonset/default/agent [hollow-node-1]");
  }

  @Test
  void deadNodeUsesUpTheUnavailabilityBudget() {
    assertThat(
            findings(
                """
        controllers: {nodeMonitorGracePeriod: 20s}
        pools: [{count: 4}]
        steps:
          - {apply: {manifest: %s}, wait: {}}
          - {nodes: {stop: [hollow-node-2]}, wait: {}}
          - {patch: {kind: DaemonSet, %s}, wait: {stallAfter: 8s}}
        """
                    .formatted(TestRuns.workload("DaemonSet", "agent", ""), NEW_TEMPLATE)))
        .containsExactly("dead-nodes daemonset/default/agent [hollow-node-2]");
  }

  @Test
  void workloadThatNoControllerLooksAtIsControllerIdle() {
    try (Teardown teardown = new Teardown()) {
      Environment environment = teardown.add(new RealEnvironment());
      ClusterAccess access =
          teardown
              .add(
                  ApiServer.start(
                      environment,
                      new ApiServer.Config(Listening.LOOPBACK, CertificateAuthority.create())))
              .admin();
      teardown.add(
          Controllers.start(
              environment,
              new ControllersConfig(
                  access,
                  new RateLimit(100, 100),
                  List.of("*", "-deployment"),
                  Duration.ofMinutes(1),
                  false,
                  1)));

      Report report =
          TestRuns.run(
              TestRuns.on(access, ClusterPlan.SchedulerChoice.HOLLOW),
              TestRuns.scenario(
                  "{pools: [{count: 1}], steps: [{apply: {manifest: %s}, wait: {stallAfter: 4s}}]}"
                      .formatted(TestRuns.workload("Deployment", "web", TWO))));

      assertThat(report.findings()).extracting(Finding::cause).containsExactly("controller-idle");
    }
  }

  @ParameterizedTest
  @CsvSource({"pods, pod-limit", "attachable-volumes-csi-disk.example.test, attach-limit"})
  void nodeThatIsFullInAnotherWayTakesThePodOnceItsLimitIsRaised(String limit, String cause) {
    String db =
        TestRuns.workload(
            "StatefulSet",
            "db",
            TWO + ", volumeClaimTemplates: [" + Stall.claim("storageClassName: disks") + "]");
    String scenario =
        "{pools: [{count: 1, capacity: {%s: %d}}], steps: [{apply: {manifest: %s}}, {apply: {manifest: %s}, wait: {stallAfter: 30s}}]}";

    assertThat(TestRuns.run(scenario.formatted(limit, 1, Stall.CLASS, db)).findings())
        .extracting(Finding::cause)
        .containsExactly(cause);
    TestRuns.passed(TestRuns.run(scenario.formatted(limit, 2, Stall.CLASS, db)));
  }

  private static List<String> findings(String scenario) {
    return TestRuns.run(scenario).findings().stream()
        .map(finding -> finding.cause() + " " + finding.object() + " " + finding.nodes())
        .toList();
  }
}
