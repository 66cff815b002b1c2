package io.hollowmark.scheduler;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Maps;
import com.google.common.collect.Streams;
import com.google.protobuf.Message;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.wire.FromJson;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.scheduler.cycle.NodeScores;
import io.hollowmark.scheduler.cycle.ScheduleResult;
import io.hollowmark.scheduler.plugin.NodeView;
import io.hollowmark.scheduler.state.AssignedPod;
import io.hollowmark.scheduler.state.CachedNode;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/**
 * Replays decisions that were recorded from kube-scheduler 1.34.3 with its default configuration.
 */
class RecordedCasesTest {
  @TestFactory
  Stream<DynamicTest> decidesAsKubeSchedulerDid() throws IOException {
    return Stream.concat(
        replayAll("/recorded-cases.jsonl.gz", 317), replayAll("/recorded-cases-2.jsonl.gz", 300));
  }

  private static Stream<DynamicTest> replayAll(String resource, int count) throws IOException {
    try (InputStream file =
        new GZIPInputStream(RecordedCasesTest.class.getResourceAsStream(resource))) {
      List<JsonNode> cases =
          new String(file.readAllBytes(), UTF_8).lines().map(Json::parse).toList();
      assertThat(cases).hasSize(count);
      return cases.stream()
          .map(each -> dynamicTest(each.path("name").asText(), () -> replay(each)));
    }
  }

  private static void replay(JsonNode recorded) {
    Rig rig = new Rig();
    load(rig, Kinds.NAMESPACE, recorded.path("namespaces"));
    load(rig, Kinds.POD_DISRUPTION_BUDGET, recorded.path("podDisruptionBudgets"));
    load(rig, Kinds.SERVICE, recorded.path("services"));
    load(rig, Kinds.REPLICA_SET, recorded.path("replicaSets"));
    recorded
        .path("nodes")
        .forEach(
            node ->
                rig.schedulingLoop
                    .cluster()
                    .putNode(CachedNode.trim(FromJson.STRICT.object(Kinds.NODE, node))));
    recorded.path("pods").forEach(pod -> rig.schedulingLoop.putPod(AssignedPod.trim(pod(pod))));

    ScheduleResult decision = rig.decide(pod(recorded.path("pod")));
    rig.settle();

    JsonNode expected = recorded.path("expect");
    String name = recorded.path("name").asText();
    if (expected.path("outcome").asText().equals("bound")) {
      assertThat(decision)
          .as(name)
          .isInstanceOfSatisfying(
              ScheduleResult.Chosen.class, chosen -> compare(name, chosen, expected));
    } else {
      assertThat(decision)
          .as(name)
          .isInstanceOfSatisfying(
              ScheduleResult.Unschedulable.class,
              refused -> {
                assertThat(refused.message()).as(name).isEqualTo(expected.path("message").asText());
                assertThat(refused.nominatedNode())
                    .as(name)
                    .isEqualTo(expected.path("nominatedNode").asText());
              });
    }
    assertThat(rig.evicted)
        .as(name)
        .containsExactlyInAnyOrderElementsOf(
            texts(expected.path("victims")).stream()
                .map(key -> key.substring(key.indexOf('/') + 1))
                .toList());
  }

  private static void compare(String name, ScheduleResult.Chosen chosen, JsonNode expected) {
    NodeScores ranking = chosen.ranking();
    assertThat(ranking.nodes())
        .as(name)
        .map(NodeView::name)
        .containsExactlyInAnyOrderElementsOf(texts(expected.path("feasibleNodes")));
    assertThat(Maps.transformValues(ranking.scores(), scores -> Rig.byNode(ranking, scores)))
        .as(name)
        .isEqualTo(
            expected.path("scores").properties().stream()
                .collect(toMap(Map.Entry::getKey, plugin -> numbers(plugin.getValue()))));
    if (expected.has("totals")) {
      assertThat(Rig.byNode(ranking, ranking.totals()))
          .as(name)
          .isEqualTo(numbers(expected.path("totals")));
    }
    assertThat(chosen.node().name()).as(name).isIn(texts(expected.path("bestNodes")));
  }

  private static <T extends Message> void load(Rig rig, Kind<T> kind, JsonNode objects) {
    objects.forEach(object -> rig.put(kind, FromJson.STRICT.object(kind, object)));
  }

  private static Pod pod(JsonNode recorded) {
    Pod pod = FromJson.STRICT.object(Kinds.POD, recorded);
    return ObjectMetas.edit(pod, metadata -> metadata.setUid(ObjectMetas.key(pod)));
  }

  private static List<String> texts(JsonNode list) {
    return Streams.stream(list).map(JsonNode::asText).toList();
  }

  private static Map<String, Long> numbers(JsonNode byNode) {
    return byNode.properties().stream()
        .collect(toMap(Map.Entry::getKey, node -> node.getValue().asLong()));
  }
}
