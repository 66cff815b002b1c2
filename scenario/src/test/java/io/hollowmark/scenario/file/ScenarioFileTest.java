package io.hollowmark.scenario.file;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hollowmark.k8s.core.v1.Container;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Quantities;
import io.hollowmark.kube.wire.FromJson;
import io.hollowmark.scenario.TestRuns;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ScenarioFileTest {
  private static final String MAP = "{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}}";

  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "{aply: {}}                                  | unknown key \"aply\" (did you mean \"apply\"?)",
        "{scale: {replica: 3}}                       | unknown key \"replica\" (did you mean \"replicas\"?)",
        "{when: false, scale: {replica: 3}}          | unknown key \"replica\"",
        "{scale: {replicas: many}}                   | expected a whole number",
        "{pause: 5}                                  | pause",
        "{pause: 1s, delete: {}}                     | found pause and delete",
        "{wait: {kind: Deamonset}}                   | did you mean \"DaemonSet\"",
        "{wait: {step: nowhere}}                     | no earlier step \"nowhere\"",
        "{pause: '${nods}s'}                         | no parameter \"nods\" (did you mean \"nodes\"?)",
        "{pause: '${nodes / 0}s'}                    | divides by zero",
        "{faults: [{stats: 500}]}                    | did you mean \"status\"",
        "{apply: {file: absent.yaml}}                | no such file or folder",
        "{apply: {manifest: {apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {replica: 1}}}} | did you mean \"replicas\"",
        "{apply: {manifest: {apiVersion: extensions/v1beta1, kind: DaemonSet, metadata: {name: a}}}}           | serves DaemonSet as apps/v1",
      })
  void mistakeIsRefusedWithFileLineAndCause(String step, String cause) {
    assertThatThrownBy(() -> TestRuns.scenario("params: {nodes: 1}\nsteps:\n  - " + step))
        .isInstanceOf(BadInput.class)
        .hasMessageContainingAll("trial.yaml:3: ", cause);
  }

  @Test
  void parameterIsCheckedAgainstItsDefaultsType() {
    assertThatThrownBy(() -> TestRuns.scenario("load", "nodes=many"))
        .hasMessage("nodes=many: expected a number");
    assertThatThrownBy(() -> TestRuns.scenario("load", "podPerNode=1"))
        .hasMessageContaining("did you mean \"podsPerNode\"");
  }

  @Test
  void parameterValueStaysData() {
    String hostile = "${nodes}\", kind: Secret} #";
    Scenario scenario =
        TestRuns.scenario(
            """
        params: {nodes: 1, words: ""}
        steps: [{apply: {manifest: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {k: "<${words}>"}}}}]
        """,
            "words=" + hostile);

    assertThat(copies(scenario).copy(0).get(0).at("/data/k").asText())
        .isEqualTo("<" + hostile + ">");
  }

  @Test
  void folderOfManifestsIsReadAsPeopleSaveIt() throws IOException {
    Files.writeString(
        folder.resolve("1.yaml"),
        "\uFEFF---\r\n"
            + MAP.formatted("a")
            + "\r\n---\r\n# none\r\n---\r\n"
            + MAP.formatted("b")
            + "\r\n");
    Files.writeString(
        folder.resolve("2.YML"),
        "{apiVersion: v1, kind: List, items: [" + MAP.formatted("c") + "]}");
    Files.writeString(
        folder.resolve("3.json"),
        """
        {
        \t"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "d"},
        \t"spec": {"containers": [{"name": "c", "args": ["${HOME}", "a\\/b"], "resources": {"requests": {"cpu": 0.5}}}]}
        }""");
    Files.writeString(folder.resolve("README.md"), "# not a manifest");

    List<ObjectNode> objects =
        copies(TestRuns.scenario("steps: [{apply: {file: '" + folder + "'}}]")).copy(0);

    assertThat(objects)
        .extracting(object -> object.at("/metadata/name").asText())
        .containsExactly("a", "b", "c", "d");
    Container container =
        FromJson.STRICT.object(Kinds.POD, objects.get(3)).getSpec().getContainers(0);
    assertThat(Quantities.millis(container.getResources().getRequestsOrThrow("cpu")))
        .isEqualTo(500);
    assertThat(container.getArgsList()).containsExactly("${HOME}", "a/b");
  }

  @Test
  void copiesThatWouldShareANameGetASuffixAndSelectorsOfTheirOwn() {
    ObjectNode fourth =
        copies(
                TestRuns.scenario(
                    "steps: [{apply: {copies: 4, namespaces: [a, b], manifest: "
                        + TestRuns.workload("Deployment", "web", "")
                        + "}}]"))
            .copy(3)
            .get(0);

    assertThat(fourth.at("/metadata").toString())
        .isEqualTo("{\"name\":\"web-3\",\"namespace\":\"b\"}");
    assertThat(fourth.at("/spec/selector/matchLabels"))
        .hasSize(2)
        .isEqualTo(fourth.at("/spec/template/metadata/labels"));
  }

  private static Copies copies(Scenario scenario) {
    return ((Action.Apply) scenario.steps().get(0).action()).copies();
  }
}
