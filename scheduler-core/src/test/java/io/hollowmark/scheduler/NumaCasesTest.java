package io.hollowmark.scheduler;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Streams;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.placement.NumaTopology;
import io.hollowmark.kube.wire.FromJson;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.scheduler.cycle.NodeScores;
import io.hollowmark.scheduler.cycle.ScheduleResult;
import io.hollowmark.testkit.Outside;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/**
 * Replays the facts of the NUMA tests of kubernetes-sigs/scheduler-plugins, which are kept outside
 * the project.
 */
class NumaCasesTest {
  private static final String ALONE =
      "{disabled: [{name: '*'}], enabled: [{name: PrioritySort}, {name: DefaultBinder}, {name: NodeResourceTopologyMatch}]}";
  private static final String WITH_DEFAULTS = "{enabled: [{name: NodeResourceTopologyMatch}]}";

  @TestFactory
  Stream<DynamicTest> choosesAnAcceptedNodeOrRefusesThePod() throws IOException {
    List<JsonNode> cases =
        Files.readAllLines(Outside.shared("reference/scheduler/numa-cases.jsonl")).stream()
            .map(Json::parse)
            .toList();
    assertThat(cases).hasSize(35);
    return cases.stream().map(each -> dynamicTest(each.path("name").asText(), () -> replay(each)));
  }

  private static void replay(JsonNode facts) {
    Rig rig =
        new Rig(
            Rig.settings(
                "profiles: [{plugins: {multiPoint: %s}, pluginConfig: [{name: NodeResourceTopologyMatch, args: {scoringStrategy: {type: %s}}}]}]"
                    .formatted(
                        facts.path("withDefaultPlugins").asBoolean() ? WITH_DEFAULTS : ALONE,
                        facts.path("strategy").asText())));
    for (JsonNode node : facts.path("nodes")) {
      NodeDraft draft = NodeDraft.node(node.path("name").asText());
      node.path("allocatable")
          .properties()
          .forEach(each -> draft.offering(each.getKey(), each.getValue().asText()));
      rig.put(draft);
      if (node.has("zones")) {
        rig.put(NumaTopology.KIND, FromJson.STRICT.object(NumaTopology.KIND, topology(node)));
      }
    }

    ScheduleResult decision = rig.decide(pod(facts));

    String name = facts.path("name").asText();
    List<String> accepted =
        Streams.stream(facts.at("/expect/nodes")).map(JsonNode::asText).toList();
    if (accepted.isEmpty()) {
      assertThat(decision)
          .as(name)
          .isInstanceOfSatisfying(
              ScheduleResult.Unschedulable.class,
              refused ->
                  assertThat(refused.message())
                      .as(name)
                      .contains(facts.at("/expect/messageContains").asText()));
    } else {
      assertThat(decision)
          .as(name)
          .isInstanceOfSatisfying(
              ScheduleResult.Chosen.class,
              chosen -> assertThat(leaders(chosen.ranking())).as(name).isSubsetOf(accepted));
    }
  }

  /** All the nodes that a tie could be broken for. */
  private static List<String> leaders(NodeScores ranking) {
    Map<String, Long> totals = Rig.byNode(ranking, ranking.totals());
    long highest = Collections.max(totals.values());
    return totals.keySet().stream().filter(node -> totals.get(node) == highest).toList();
  }

  private static Pod pod(JsonNode facts) {
    ObjectNode pod = Json.object();
    for (String list : List.of("initContainers", "containers")) {
      facts
          .path(list)
          .forEach(
              resources ->
                  pod.withObjectProperty("spec")
                      .withArrayProperty(list)
                      .addObject()
                      .set("resources", resources));
    }
    return FromJson.STRICT.object(Kinds.POD, pod);
  }

  private static ObjectNode topology(JsonNode node) {
    ObjectNode object = Json.object();
    object.putObject("metadata").set("name", node.path("name"));
    object
        .withArrayProperty("attributes")
        .addObject()
        .put("name", "topologyManagerPolicy")
        .set("value", node.path("policy"));
    object
        .withArrayProperty("attributes")
        .addObject()
        .put("name", "topologyManagerScope")
        .set("value", node.path("scope"));
    for (int i = 0; i < node.path("zones").size(); i++) {
      JsonNode facts = node.path("zones").get(i);
      ObjectNode zone =
          object
              .withArrayProperty("zones")
              .addObject()
              .put("name", "node-" + i)
              .put("type", "Node");
      facts
          .path("capacity")
          .properties()
          .forEach(
              each ->
                  zone.withArrayProperty("resources")
                      .addObject()
                      .put("name", each.getKey())
                      .put("capacity", each.getValue().asText())
                      .put("available", facts.path("available").path(each.getKey()).asText()));
      for (int other = 0; other < facts.path("distances").size(); other++) {
        zone.withArrayProperty("costs")
            .addObject()
            .put("name", "node-" + other)
            .set("value", facts.path("distances").get(other));
      }
    }
    return object;
  }
}
