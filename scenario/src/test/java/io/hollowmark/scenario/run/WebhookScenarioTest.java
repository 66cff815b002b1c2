package io.hollowmark.scenario.run;

import static io.hollowmark.scenario.TestRuns.workload;
import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.scenario.TestRuns;
import io.hollowmark.scenario.file.Scenario;
import io.hollowmark.scenario.file.Timing.Clock;
import org.junit.jupiter.api.Test;

class WebhookScenarioTest {
  private static final String WEBHOOK =
      "{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: gate}, webhooks: [{name: pods.example.com, "
          + "admissionReviewVersions: [v1], sideEffects: None, clientConfig: {%s}, rules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}]}";

  @Test
  void reportNamesTheWebhookThatWasAssumedToAllow() {
    Report report =
        TestRuns.passed(
            TestRuns.run(
                """
        pools: [{count: 1}]
        steps:
        - {apply: {manifest: [{apiVersion: v1, kind: Service, metadata: {name: gate}, spec: {selector: {app: gate}, ports: [{port: 443}]}}, %s]}, wait: {}}
        - {apply: {manifest: %s}}
        - {apply: {manifest: %s}, wait: {}}
        """
                    .formatted(
                        workload("Deployment", "gate", ""),
                        WEBHOOK.formatted("service: {namespace: default, name: gate}"),
                        workload("Deployment", "web", ""))));
    assertThat(report.notes())
        .anyMatch(
            note ->
                note.contains(
                    "pods.example.com of validatingwebhookconfiguration/gate was assumed to allow"));
  }

  @Test
  void onlyAWebhookWithAUrlTakesTheRealClock() {
    assertThat(ClockChoice.of(applying("url: 'https://127.0.0.1:8443'"), TestRuns.EMBEDDED, null))
        .isEqualTo(Clock.REAL);
    assertThat(
            ClockChoice.of(
                applying("service: {namespace: default, name: gate}"), TestRuns.EMBEDDED, null))
        .isEqualTo(Clock.SIMULATED);
  }

  private static Scenario applying(String client) {
    return TestRuns.scenario(
        "{pools: [{count: 1}], steps: [{apply: {manifest: " + WEBHOOK.formatted(client) + "}}]}");
  }
}
