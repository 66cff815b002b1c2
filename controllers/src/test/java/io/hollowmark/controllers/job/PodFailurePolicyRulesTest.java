package io.hollowmark.controllers.job;

import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.controllers.queue.InformerTransforms;
import io.hollowmark.k8s.batch.v1.Job;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.yaml.YamlFile;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PodFailurePolicyRulesTest {
  private static final Instant FAILED_AT = Instant.parse("2025-01-01T00:00:00Z");
  private static final Pod FAILED =
      InformerTransforms.pod(
          YamlFile.parse(
                  "pod",
                  """
          apiVersion: v1
          kind: Pod
          metadata: {namespace: ns, name: p, uid: u, finalizers: [batch.kubernetes.io/job-tracking]}
          status:
            phase: Failed
            conditions: [{type: ConfigIssue, status: "True"}]
            containerStatuses: [{name: main, state: {terminated: {exitCode: 42, finishedAt: "2025-01-01T00:00:00Z"}}}]
          """)
              .object(Kinds.POD));

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      onPodConditions: [{type: ConfigIssue, status: "True"}] | Pod ns/p has condition ConfigIssue
      onExitCodes: {operator: NotIn, values: [1]}            | Container main for pod ns/p failed with exit code 42
      """)
  void firstRuleThatMatchesFailsTheJob(String requirement, String evidence) {
    JobPlan plan =
        plan(
            "{action: Ignore, onExitCodes: {operator: In, values: [7]}}, {action: FailJob, "
                + requirement
                + "}",
            0);

    assertThat(JobPlan.holds(plan.status(), "FailureTarget").orElseThrow().getMessage())
        .isEqualTo(evidence + " matching FailJob rule at index 1");
  }

  @Test
  void ignoredFailureIsNotCountedButItsReplacementWaitsOutTheBackOff() {
    String rule = "{action: Ignore, onExitCodes: {operator: In, values: [42]}}";

    assertThat(plan(rule, 9).status().getUncountedTerminatedPods().getFailedList()).isEmpty();
    assertThat(plan(rule, 9).create()).isEmpty();
    assertThat(plan(rule, 10).create()).hasSize(1);
  }

  private static JobPlan plan(String rules, int secondsLater) {
    Job job =
        YamlFile.parse(
                "job",
                "{apiVersion: batch/v1, kind: Job, spec: {parallelism: 1, completions: 1, backoffLimit: 6, podFailurePolicy: {rules: [%s]}}}"
                    .formatted(rules))
            .object(Kinds.JOB);
    return JobPlan.of(
        job, List.of(FAILED), PodFailureBackoff.NONE, FAILED_AT.plusSeconds(secondsLater));
  }
}
