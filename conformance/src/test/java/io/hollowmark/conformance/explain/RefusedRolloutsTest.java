package io.hollowmark.conformance.explain;

import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.cluster.ClusterPlan;
import io.hollowmark.network.RealEnvironment;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.simulation.Simulation;
import io.hollowmark.scenario.TestRuns;
import io.hollowmark.scenario.file.Scenario;
import io.hollowmark.scenario.run.Report;
import io.hollowmark.scenario.run.Run;
import io.hollowmark.scenario.run.RunOptions;
import io.hollowmark.scenario.run.Summary;
import io.hollowmark.scenario.steps.ProgressListener;
import io.hollowmark.testkit.Outside;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Each refusal stalls a rollout in a scenario, and the report names it. */
class RefusedRolloutsTest {
  /** A namespace for each refusal, whose Deployment must get the cause. */
  private record Refusal(
      String namespace,
      String cause,
      String names,
      String pod,
      String container,
      List<String> policies) {}

  private static final List<Refusal> REFUSALS =
      List.of(
          new Refusal(
              "full",
              "quota-full",
              "full/team to pods=2",
              "",
              "",
              List.of(Stall.object("ResourceQuota", "team", "hard: {pods: 0}"))),
          new Refusal(
              "demanding",
              "quota-needs-requests",
              "Set requests.cpu",
              "",
              "",
              List.of(Stall.object("ResourceQuota", "team", "hard: {requests.cpu: 4}"))),
          new Refusal(
              "limited",
              "limit-range",
              "limited/small",
              "",
              "resources: {limits: {cpu: 1}}",
              List.of(
                  Stall.object(
                      "LimitRange", "small", "limits: [{type: Container, max: {cpu: 500m}}]"))),
          new Refusal(
              "secure",
              "pod-security",
              "enforce=baseline, which forbids: host namespaces (hostPID=true)",
              "hostPID: true",
              "",
              List.of()),
          new Refusal(
              "orphaned",
              "webhook-down",
              "orphaned/injector, which does not exist",
              "",
              "",
              List.of(webhook("orphaned"))),
          new Refusal(
              "unserved",
              "webhook-down",
              "unserved/injector, which has no ready endpoint",
              "",
              "",
              List.of(webhook("unserved"), Stall.service("absent"))),
          new Refusal(
              "deadlocked",
              "webhook-deadlock",
              "blocks its own pods",
              "",
              "",
              List.of(webhook("deadlocked"), Stall.service("deadlocked"))),
          new Refusal(
              "governed",
              "admission-denied",
              "'team' in object.metadata.labels",
              "",
              "",
              List.of(Stall.POLICY.replace("app: web", "app: governed"), Stall.BINDING)),
          new Refusal(
              "classless",
              "no-storage-class",
              "Create the StorageClass fast",
              Stall.MOUNTS,
              "",
              List.of(Stall.claim("storageClassName: fast"))),
          new Refusal(
              "runtime",
              "creation-refused",
              "Create the RuntimeClass kata",
              "runtimeClassName: kata",
              "",
              List.of()),
          new Refusal(
              "priority",
              "creation-refused",
              "Create the PriorityClass high",
              "priorityClassName: high",
              "",
              List.of()),
          new Refusal(
              "account",
              "creation-refused",
              "Create the ServiceAccount robot",
              "serviceAccountName: robot",
              "",
              List.of()));

  @Test
  void onTheEmbeddedControlPlane() {
    stallEach(new Simulation(1, Duration.ofMillis(2)), TestRuns.EMBEDDED);
  }

  @Test
  @Tag("full")
  void onUpstreamsControlPlane() {
    Outside.needsUpstream();
    try (Environment environment = new RealEnvironment()) {
      stallEach(environment, ClusterPlan.of(ClusterPlan.ControlPlane.UPSTREAM));
    }
  }

  private static void stallEach(Environment environment, ClusterPlan plan) {
    List<String> steps = new ArrayList<>();
    List<String> rollouts = new ArrayList<>();
    for (Refusal refusal : REFUSALS) {
      String apply = "apply: {namespaces: " + refusal.namespace() + ", manifest: %s}";
      steps.add(
          "{apply: {manifest: {apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {pod-security.kubernetes.io/enforce: baseline}}}}}"
              .formatted(refusal.namespace()));
      refusal.policies().forEach(policy -> steps.add("{" + apply.formatted(policy) + "}"));
      rollouts.add(
          "{"
              + apply.formatted(
                  Stall.workload(
                      "Deployment",
                      refusal.namespace(),
                      "replicas: 2",
                      refusal.pod(),
                      refusal.container()))
              + ", wait: {stallAfter: 12s}}");
    }
    Scenario scenario =
        TestRuns.scenario(
            "{pools: [{count: 2}], steps: [%s, {pause: 8s}, {parallel: %s}]}"
                .formatted(String.join(", ", steps), rollouts));
    Report report =
        new Run(environment, scenario, plan, RunOptions.DEFAULT, ProgressListener.NONE).execute();

    assertThat(report.findings()).as(Summary.of(report)).hasSameSizeAs(REFUSALS);
    for (Refusal refusal : REFUSALS) {
      assertThat(report.findings())
          .filteredOn(finding -> finding.object().endsWith("/" + refusal.namespace()))
          .singleElement()
          .satisfies(
              finding -> {
                assertThat(finding.cause()).as(finding.toString()).isEqualTo(refusal.cause());
                assertThat(finding.evidence() + finding.advice()).contains(refusal.names());
              });
    }
  }

  private static String webhook(String namespace) {
    return Stall.WEBHOOK
        .replace("old-injector", namespace)
        .replace("pods.inject", namespace)
        .replace("app: web", "app: " + namespace)
        .replace("namespace: default", "namespace: " + namespace);
  }
}
