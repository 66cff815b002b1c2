package io.hollowmark.node;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.object.Quantities;
import io.hollowmark.kube.yaml.YamlFile;
import io.hollowmark.testkit.Outside;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NodePoolTest {
  @Test
  void poolAddsToTheTemplateAndOverridesIt() {
    NodePool template =
        NodePool.of(0)
            .shaped(
                "hollow-node",
                NodePool.of(0).capacity(),
                Map.of("team", "a"),
                List.of(NodeSyntax.taint("gpu=no:NoSchedule")));

    NodePool pool =
        NodePool.readAll(
                YamlFile.parse(
                    "pools.yaml",
                    """
        pools:
          - name: gpu
            count: 2
            capacity: {cpu: 96, nvidia.com/gpu: 8}
            allocatable: {cpu: 94}
            labels: {zone: b}
            taints: ["gpu=yes:NoSchedule", {key: spot, effect: NoExecute}]
        """),
                template)
            .get(0);

    assertThat(pool.capacity())
        .containsEntry("cpu", Quantities.parse("96"))
        .containsEntry("memory", Quantities.parse("256Gi"));
    assertThat(pool.allocatable())
        .containsEntry("cpu", Quantities.parse("94"))
        .containsEntry("nvidia.com/gpu", Quantities.parse("8"));
    assertThat(pool.labels()).isEqualTo(Map.of("team", "a", "zone", "b"));
    assertThat(pool.taints())
        .containsExactly(
            NodeSyntax.taint("gpu=yes:NoSchedule"), NodeSyntax.taint("spot:NoExecute"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      []                                                    | at least one pool
      [{count: 1}, {count: 2}]                              | two pools are named "hollow-node"
      [{cuont: 1}]                                          | "count"
      [{count: -1}]                                         | count
      [{count: 1, name: Big}]                               | lower-case
      [{count: 1, capacity: {cpu: lots}}]                   | lots
      [{count: 1, capacity: {cpu: 1}, allocatable: {cpu: 2}}] | more cpu is allocatable
      [{count: 1, taints: ['a=b:NoSchedul']}]               | NoSchedule
      [{count: 1, labels: {hollowmark.io/node: 'false'}}]   | always true
      [{count: 1, pods: [{set: {run-for: ever}}]}]          | "ever"
      """)
  void mistakeIsNamedWithItsLine(String pools, String cause) {
    assertThatThrownBy(
            () -> NodePool.readAll(YamlFile.parse("pools.yaml", "pools: " + pools), NodePool.of(0)))
        .isInstanceOf(BadInput.class)
        .hasMessageStartingWith("pools.yaml:1")
        .hasMessageContaining(cause);
  }

  @Test
  void exampleInTheManualIsValid() throws IOException {
    String manual = Files.readString(Outside.root().resolve("docs/nodes.md"));
    int start = manual.indexOf("pools:");

    assertThat(
            NodePool.readAll(
                YamlFile.parse("nodes.md", manual.substring(start, manual.indexOf("```", start))),
                NodePool.of(0)))
        .extracting(NodePool::prefix, NodePool::count)
        .containsExactly(tuple("general", 400), tuple("gpu", 100));
  }
}
