package io.hollowmark.scenario;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.hollowmark.apiserver.authorization.AuthorizationMode;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.Query;
import io.hollowmark.client.config.ClusterAccess;
import io.hollowmark.cluster.ClusterPlan;
import io.hollowmark.cluster.upstream.ScratchFolder;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.network.RealEnvironment;
import io.hollowmark.node.FleetOptions;
import io.hollowmark.node.NodePool;
import io.hollowmark.runtime.Environment;
import io.hollowmark.scenario.file.Scenario;
import io.hollowmark.scenario.file.ScenarioFile;
import io.hollowmark.scenario.run.Report;
import io.hollowmark.scenario.run.Run;
import io.hollowmark.scenario.run.RunOptions;
import io.hollowmark.scenario.run.Summary;
import io.hollowmark.scenario.steps.ProgressListener;
import io.hollowmark.scenario.steps.StepResult;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.awaitility.Awaitility;

/** Runs scenarios for tests, each on an environment of its own. */
public final class TestRuns {
  public static final ClusterPlan EMBEDDED = ClusterPlan.of(ClusterPlan.ControlPlane.EMBEDDED);

  private TestRuns() {}

  /** A bundled scenario's name, or a scenario's text; then parameters as {@code key=value}. */
  public static Scenario scenario(String nameOrText, String... parameters) {
    Map<String, String> values =
        Stream.of(parameters)
            .collect(
                toMap(
                    pair -> pair.substring(0, pair.indexOf('=')),
                    pair -> pair.substring(pair.indexOf('=') + 1)));
    if (!nameOrText.contains(":")) {
      return ScenarioFile.open(nameOrText).read(values, NodePool.of(0), List.of());
    }
    try (ScratchFolder folder = ScratchFolder.create()) {
      return ScenarioFile.open(folder.write("trial.yaml", nameOrText).toString())
          .read(values, NodePool.of(0), List.of());
    }
  }

  public static Report run(ClusterPlan plan, Scenario scenario) {
    try (Environment environment = new RealEnvironment()) {
      return new Run(environment, scenario, plan, RunOptions.DEFAULT, ProgressListener.NONE)
          .execute();
    }
  }

  public static Report run(String nameOrText, String... parameters) {
    return run(EMBEDDED, scenario(nameOrText, parameters));
  }

  @CanIgnoreReturnValue
  public static Report passed(Report report) {
    assertThat(failures(report)).as(Summary.of(report)).isEmpty();
    assertThat(report.steps()).extracting(StepResult::verdict).containsOnly(Report.PASSED);
    return report;
  }

  /** Why it did not pass, apart from being invalid on a busy machine: no test is about speed. */
  public static List<String> failures(Report report) {
    return report.reasons().stream()
        .filter(reason -> !reason.endsWith("The emulator distorted this figure."))
        .filter(reason -> report.emulator().complaint().filter(reason::equals).isEmpty())
        .toList();
  }

  public static double metric(Report report, String name) {
    assertThat(report.metrics()).containsKey(name);
    return report.metrics().get(name).doubleValue();
  }

  /** A plan for a cluster that the user names. */
  public static ClusterPlan on(ClusterAccess access, ClusterPlan.SchedulerChoice scheduler) {
    return new ClusterPlan(
        ClusterPlan.ControlPlane.GIVEN,
        access,
        List.of(),
        scheduler,
        ClusterPlan.UNTHROTTLED,
        ClusterPlan.UNTHROTTLED,
        FleetOptions.DEFAULT,
        1,
        AuthorizationMode.NODE_RBAC);
  }

  /** The controllers make it soon after they start, and no pod is admitted without it. */
  public static void awaitDefaultAccount(ApiClient client) {
    Awaitility.await()
        .atMost(Duration.ofMinutes(1))
        .until(
            () ->
                !client
                    .loop()
                    .await(() -> client.list(Kinds.SERVICE_ACCOUNT, Query.in("default")))
                    .isEmpty());
  }

  /** A workload on one line. Each part is empty, or a list of keys with their values. */
  public static String workload(
      String kind, String name, String spec, String annotations, String pod, String container) {
    UnaryOperator<String> more = keys -> keys.isEmpty() ? "" : ", " + keys;
    return "{apiVersion: %s/v1, kind: %s, metadata: {name: %s}, spec: {%s template: {metadata: {labels: {app: %s}, annotations: {%s}}, spec: {terminationGracePeriodSeconds: 1, containers: [{name: c, image: pause%s}]%s}}%s}}"
        .formatted(
            kind.equals("Job") ? "batch" : "apps",
            kind,
            name,
            kind.equals("Job") ? "" : "selector: {matchLabels: {app: " + name + "}},",
            name,
            annotations,
            more.apply(container),
            more.apply(pod),
            more.apply(spec));
  }

  public static String workload(String kind, String name, String spec) {
    return workload(kind, name, spec, "", "", "");
  }
}
