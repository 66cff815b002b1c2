package io.hollowmark.node;

import static com.google.common.collect.ImmutableSet.toImmutableSet;

import com.fasterxml.jackson.databind.JsonNode;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.Call;
import io.hollowmark.client.Retries;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.runtime.loop.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.BiFunction;

/** Asks a server which kinds it can list and delete. Confined to its client's loop. */
final class ResourceDiscovery {
  private final ApiClient client;
  private final BiFunction<String, Throwable, Future<Void>> onFailedGroup;

  /**
   * @param onFailedGroup is given the path of a group that could not be read, and may let discovery
   *     go on without it
   */
  ResourceDiscovery(ApiClient client, BiFunction<String, Throwable, Future<Void>> onFailedGroup) {
    this.client = client;
    this.onFailedGroup = onFailedGroup;
  }

  /** Each in its preferred version. */
  Future<List<Kind<?>>> deletableKinds() {
    List<Kind<?>> kinds = new ArrayList<>();
    return discover("/apis")
        .compose(
            groups -> {
              List<Future<Void>> reads = new ArrayList<>(List.of(addKinds("", "v1", kinds)));
              groups
                  .path("groups")
                  .forEach(
                      group ->
                          reads.add(
                              addKinds(
                                  group.path("name").asText(),
                                  group.path("preferredVersion").path("version").asText(),
                                  kinds)));
              return Future.join(reads).map(kinds);
            });
  }

  private Future<Void> addKinds(String group, String version, List<Kind<?>> kinds) {
    String root = group.isEmpty() ? "/api/" + version : "/apis/" + group + "/" + version;
    return discover(root)
        .onSuccess(
            served -> {
              for (JsonNode resource : served.path("resources")) {
                Set<String> verbs =
                    resource
                        .path("verbs")
                        .valueStream()
                        .map(JsonNode::asText)
                        .collect(toImmutableSet());
                if (verbs.containsAll(List.of("list", "delete"))
                    && !resource.path("name").asText().contains("/")) {
                  kinds.add(
                      Kind.unstructured(
                          group,
                          version,
                          resource.path("kind").asText(),
                          resource.path("name").asText(),
                          resource.path("namespaced").asBoolean()));
                }
              }
            })
        .<Void>mapEmpty()
        .recover(failure -> onFailedGroup.apply(root, failure));
  }

  private Future<JsonNode> discover(String path) {
    return Retries.patiently(client.loop(), () -> client.send(Call.path(path)))
        .map(answer -> Json.parse(answer.body()));
  }
}
