package io.hollowmark.scenario.steps;

import static io.hollowmark.runtime.loop.Future.failedFuture;
import static io.hollowmark.runtime.loop.Future.succeededFuture;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Maps;
import com.google.protobuf.Message;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.Query;
import io.hollowmark.client.Retries;
import io.hollowmark.k8s.meta.v1.LabelSelector;
import io.hollowmark.kube.object.HollowLabels;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.select.Selector;
import io.hollowmark.kube.wire.FieldPath;
import io.hollowmark.kube.wire.FromJson;
import io.hollowmark.kube.wire.ToJson;
import io.hollowmark.runtime.loop.Future;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/**
 * Refuses an object that the user's own objects in the same namespace would select or share a name
 * with. {@link RunLabels} cannot prevent that, since the selector or the name is the user's.
 */
final class OverlapCheck {
  private static final List<Kind<?>> POD_OWNERS =
      List.of(
          Kinds.REPLICA_SET,
          Kinds.REPLICATION_CONTROLLER,
          Kinds.DAEMON_SET,
          Kinds.STATEFUL_SET,
          Kinds.JOB);

  /** The user's objects of this kind that pass the test would come to this harm. */
  private record Hazard(Kind<?> kind, Predicate<JsonNode> test, String harm) {}

  private final ApiClient client;
  private final String runId;
  private final Map<List<String>, Future<List<JsonNode>>> listed = new LinkedHashMap<>();

  OverlapCheck(ApiClient client, String runId) {
    this.client = client;
    this.runId = runId;
  }

  Future<Void> check(JsonNode manifest) {
    String namespace = manifest.at("/metadata/namespace").asText();
    return Future.all(hazards(manifest).stream().map(hazard -> check(namespace, hazard)).toList())
        .mapEmpty();
  }

  private Future<Void> check(String namespace, Hazard hazard) {
    return listed
        .computeIfAbsent(
            List.of(namespace, hazard.kind().resource()), key -> list(hazard.kind(), namespace))
        .compose(
            theirs ->
                theirs.stream()
                    .filter(hazard.test())
                    .findFirst()
                    .<Future<Void>>map(
                        other ->
                            failedFuture(
                                new StepFailed(
                                    "the %s %s, which this run did not make, %s; use another namespace"
                                        .formatted(
                                            hazard.kind().name(), name(other), hazard.harm()))))
                    .orElse(succeededFuture()));
  }

  private <T extends Message> Future<List<JsonNode>> list(Kind<T> kind, String namespace) {
    Query theirs = Query.in(namespace).withLabels(HollowLabels.RUN + "!=" + runId);
    return Retries.patiently(client.loop(), () -> client.list(kind, theirs))
        .map(all -> all.stream().<JsonNode>map(object -> ToJson.object(kind, object)).toList());
  }

  private static List<Hazard> hazards(JsonNode ours) {
    List<Hazard> hazards = new ArrayList<>();
    for (JsonNode pod : RunLabels.pods(ours)) {
      hazards.add(new Hazard(Kinds.SERVICE, selects(pod), "would send traffic to its hollow pods"));
      hazards.add(
          new Hazard(Kinds.POD_DISRUPTION_BUDGET, selects(pod), "would count its hollow pods"));
    }
    switch (ours.path("kind").asText()) {
      case "Pod" ->
          POD_OWNERS.forEach(
              kind -> hazards.add(new Hazard(kind, selects(ours), "would adopt it")));
      case "ReplicaSet" ->
          hazards.add(new Hazard(Kinds.DEPLOYMENT, selects(ours), "would adopt it"));
      case "Service" ->
          hazards.add(
              new Hazard(
                  Kinds.ENDPOINTS,
                  other -> name(other).equals(name(ours)),
                  "would be overwritten"));
      case "StatefulSet" -> {
        for (JsonNode claim : ours.at("/spec/volumeClaimTemplates")) {
          Pattern names = Pattern.compile(Pattern.quote(name(claim) + "-" + name(ours)) + "-\\d+");
          hazards.add(
              new Hazard(
                  Kinds.PERSISTENT_VOLUME_CLAIM,
                  other -> names.matcher(name(other)).matches(),
                  "would become one of its claims"));
        }
      }
      case "HorizontalPodAutoscaler" -> {
        JsonNode target = ours.at("/spec/scaleTargetRef");
        Kinds.stored().stream()
            .filter(kind -> kind.name().equals(target.path("kind").asText()))
            .forEach(
                kind ->
                    hazards.add(
                        new Hazard(
                            kind,
                            other -> name(other).equals(target.path("name").asText()),
                            "would be scaled by it")));
      }
      default -> {}
    }
    return hazards;
  }

  private static Predicate<JsonNode> selects(JsonNode object) {
    Map<String, String> labels = texts(object.at("/metadata/labels"));
    return other -> {
      JsonNode selector = other.at("/spec/selector");
      if (RunLabels.PLAIN_SELECTORS.contains(other.path("kind").asText())) {
        return !selector.isEmpty() && Selector.of(texts(selector)).matches(labels);
      }
      return selector.isObject()
          && Selector.of(
                  (LabelSelector)
                      FromJson.LENIENT.read(LabelSelector.newBuilder(), selector, FieldPath.ROOT))
              .matches(labels);
    };
  }

  private static Map<String, String> texts(JsonNode map) {
    return Maps.toMap(map.fieldNames(), key -> map.path(key).asText());
  }

  private static String name(JsonNode object) {
    return object.at("/metadata/name").asText();
  }
}
