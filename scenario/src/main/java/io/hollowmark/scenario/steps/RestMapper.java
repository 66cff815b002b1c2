package io.hollowmark.scenario.steps;

import static io.hollowmark.runtime.loop.Future.failedFuture;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Splitter;
import com.google.common.collect.Streams;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.Call;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.runtime.loop.Future;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Finds the resource of a manifest's kind, asking the server about those that are not built in. */
final class RestMapper {
  private static final Duration POLL = Duration.ofMillis(250);
  private static final int POLLS = 40;

  private final ApiClient client;
  private final Map<List<String>, Future<Kind<?>>> known = new LinkedHashMap<>();

  RestMapper(ApiClient client) {
    this.client = client;
  }

  Future<Kind<?>> of(JsonNode object) {
    String apiVersion = object.path("apiVersion").asText();
    String name = object.path("kind").asText();
    return known.computeIfAbsent(
        List.of(apiVersion, name),
        key ->
            Kinds.find(apiVersion, name)
                .<Future<Kind<?>>>map(Future::succeededFuture)
                .orElseGet(() -> discover(apiVersion, name, 0)));
  }

  /** A definition that was just created takes a moment to be served. */
  private Future<Kind<?>> discover(String apiVersion, String name, int polls) {
    List<String> parts = Splitter.on('/').splitToList(apiVersion);
    if (!apiVersion.matches("[a-z0-9][a-z0-9.-]*/[a-z0-9]+")) {
      return failedFuture(new StepFailed("\"" + apiVersion + "\" is not a group and version"));
    }
    return client
        .send(Call.path("/apis/" + apiVersion))
        .<Kind<?>>map(
            answer ->
                Streams.stream(Json.parse(answer.body()).path("resources"))
                    .filter(
                        resource ->
                            resource.path("kind").asText().equals(name)
                                && !resource.path("name").asText().contains("/"))
                    .findFirst()
                    .map(
                        resource ->
                            Kind.unstructured(
                                parts.get(0),
                                parts.get(1),
                                name,
                                resource.path("name").asText(),
                                resource.path("namespaced").asBoolean()))
                    .orElseThrow())
        .recover(
            absent ->
                polls < POLLS
                    ? client
                        .loop()
                        .sleep(POLL)
                        .compose(due -> discover(apiVersion, name, polls + 1))
                    : failedFuture(
                        new StepFailed(
                            "the server has no "
                                + name
                                + " in "
                                + apiVersion
                                + "; apply its CustomResourceDefinition first")));
  }
}
