package io.hollowmark.report;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.scenario.TestRuns;
import io.hollowmark.scenario.file.Scenario;
import io.hollowmark.scenario.run.Report;
import io.hollowmark.scenario.run.Summary;
import java.io.File;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SecretsTest {
  private static final String HEAD =
      """
      params: {password: none, size: 3, label: plain}
      let: {login: "admin:${password}", url: "db://${login}"}
      notes: [{text: "Logged in as ${login}"}]
      steps:
      - name: first
        apply: {manifest: {apiVersion: v1, kind: Secret, metadata: {name: "s-${size}"}}}
      - apply: {manifest: {apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {a: "${label}"}}}
      - patch: {kind: ConfigMap, with: {data: {b: "${label}"}}}
      """;

  @ParameterizedTest
  @ValueSource(
      strings = {
        "apply: {manifest: {apiVersion: v1, kind: Secret, metadata: {name: t}, stringData: {a: '${password}'}}}",
        "steps: [{apply: {manifest: [{apiVersion: v1, kind: Secret, metadata: {name: t}, stringData: {a: '${url}'}}]}}]",
        "patch: {kind: Secret, with: {data: {a: '${text(password)}'}}}",
        "patch: {step: first, with: {stringData: {a: '${login}'}}}",
        "patch: {kind: Secret, type: json, with: [{op: add, path: /data/a, value: '${password}'}]}",
        "assert: {kind: Secret, each: {data.a: '${password}'}}"
      })
  void onlyTheParametersThatFeedASecretAreHidden(String step) {
    Scenario scenario = TestRuns.scenario(HEAD + "- " + step, "password=hunter22");

    assertThat(scenario.params()).hasToString("{password=\"[hidden]\", size=3, label=\"plain\"}");
    assertThat(scenario.notes()).containsExactly("Logged in as admin:[hidden]");
  }

  @Test
  void noReportShowsTheValueThoughAStepFailsOverIt(@TempDir Path folder) {
    Report report =
        TestRuns.run(
            HEAD
                + """
                - patch: {kind: Secret, with: {stringData: {a: "${password}"}}}
                - parallel:
                  - assert: {kind: Secret, each: {data.a: other}}
                  - assert: {kind: ConfigMap, name: c, each: {data.a: "${password}"}}
                """,
            "password=hunter22");
    ReportFolder.create(folder).write(report);

    assertThat(Summary.of(report))
        .contains("data.a is not as expected", "expected \"[hidden]\"")
        .doesNotContain("hunter22", "aHVudGVyMjI");
    assertThat(folder.toFile().listFiles(File::isFile))
        .isNotEmpty()
        .allSatisfy(file -> assertThat(file).content().doesNotContain("hunter22", "aHVudGVyMjI"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"stringData: {pin: 4711}", "data: '${password}'", "stringData: {a: '${size}'}"})
  void errorInASecretQuotesNoValue(String data) {
    assertThatThrownBy(
            () ->
                TestRuns.scenario(
                    HEAD
                        + "- apply: {manifest: {apiVersion: v1, kind: Secret, metadata: {name: t}, %s}}"
                            .formatted(data),
                    "password=x4711",
                    data.contains("size") ? "size=x4711" : "size=1"))
        .isInstanceOf(BadInput.class)
        .hasMessageContaining("expected")
        .message()
        .doesNotContainPattern("[ \"=]x?4711");
  }
}
