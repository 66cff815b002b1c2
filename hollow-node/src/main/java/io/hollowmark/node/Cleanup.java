package io.hollowmark.node;

import static io.vertx.core.Future.failedFuture;
import static io.vertx.core.Future.succeededFuture;
import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.protobuf.Message;
import io.hollowmark.k8s.meta.v1.DeleteOptions;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.client.ApiClient;
import io.hollowmark.kube.client.ApiException;
import io.hollowmark.kube.client.Call;
import io.hollowmark.kube.client.Query;
import io.hollowmark.kube.client.Retries;
import io.hollowmark.kube.guard.RealNodes;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Marks;
import io.hollowmark.kube.object.Metas;
import io.hollowmark.kube.placement.NumaTopology;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.node.network.Window;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Removes what Hollowmark made in a cluster, which it knows by its labels, and nothing else.
 * Confined to its client's loop.
 */
public final class Cleanup {
  private static final String LEASES = "kube-node-lease";
  private static final String HOLLOW = Marks.NODE + "=true";
  private static final int AT_ONCE = 30;

  /**
   * How many objects of each resource were removed.
   *
   * @param problems what could not be looked at or removed
   */
  public record Result(SortedMap<String, Integer> removed, List<String> problems) {}

  private final ApiClient client;
  private final Window window = new Window(AT_ONCE);
  private final Result result = new Result(new TreeMap<>(), new ArrayList<>());
  private final Set<String> realNodes = new HashSet<>();

  private Cleanup(ApiClient client) {
    this.client = client;
  }

  /** Fails only if the server cannot be asked at all. */
  public static Future<Result> run(ApiClient client) {
    Cleanup cleanup = new Cleanup(client);
    return cleanup
        .removeRuns()
        .compose(
            done ->
                Future.join(
                    cleanup.removeAll(Kinds.CONFIG_MAP, ShardReport.ALL),
                    cleanup.removeAll(
                        Kinds.CERTIFICATE_SIGNING_REQUEST, Query.ALL.withLabels(HOLLOW))))
        .compose(done -> cleanup.removeNodes(HOLLOW));
  }

  /** Removes only this run's Nodes and what they own, such as Leases. They should have stopped. */
  public static Future<Result> nodesOfRun(ApiClient client, String runId) {
    return new Cleanup(client).removeNodes(HOLLOW + "," + Marks.RUN + "=" + runId);
  }

  /**
   * Deletes a hollow Node and what it owns, without waiting for a garbage collector. A real node of
   * that name stays.
   */
  static Future<Void> deleteNode(ApiClient client, String name, boolean numa) {
    return Retries.patiently(client.loop(), () -> client.get(Kinds.NODE, "", name))
        .compose(
            node ->
                Marks.hollow(node)
                    ? deleteNode(client, node.getMetadata(), numa)
                    : succeededFuture(),
            ApiException.ignoring(404));
  }

  /** The Node goes last, so that a second try finds what an interrupted one has left. */
  private static Future<Void> deleteNode(ApiClient client, ObjectMeta node, boolean numa) {
    ObjectMeta namesake = Metas.named("", node.getName());
    return Future.all(
            delete(client, Kinds.LEASE, Metas.named(LEASES, node.getName()), false),
            delete(client, Kinds.CSI_NODE, namesake, false),
            numa ? delete(client, NumaTopology.KIND, namesake, false) : succeededFuture())
        .compose(gone -> delete(client, Kinds.NODE, node, false));
  }

  private static Future<Void> delete(
      ApiClient client, Kind<?> kind, ObjectMeta object, boolean atOnce) {
    DeleteOptions.Builder options = DeleteOptions.newBuilder().setPropagationPolicy("Background");
    if (atOnce) {
      options.setGracePeriodSeconds(0);
    }
    return Retries.patiently(client.loop(), () -> client.delete(kind, object, options))
        .recover(ApiException.ignoring(404, 409));
  }

  private Future<Result> removeNodes(String labels) {
    Query ours = Query.ALL.withLabels(labels);
    return removeAll(Kinds.NODE, ours, node -> deleteNode(client, node.getMetadata(), false))
        .compose(done -> removeAll(NumaTopology.KIND, ours))
        .compose(done -> list(NumaTopology.KIND, Query.ALL))
        // Deleting the definition would take the objects of other nodes with it.
        .compose(
            left ->
                left.isEmpty()
                    ? removeAll(Kinds.CUSTOM_RESOURCE_DEFINITION, ours)
                    : succeededFuture(),
            failure -> problem(NumaTopology.KIND.resource(), failure))
        .map(result);
  }

  private Future<Void> removeRuns() {
    return RealNodes.list(client)
        .onSuccess(real -> real.forEach(node -> realNodes.add(node.getMetadata().getName())))
        .compose(listed -> servedKinds())
        .compose(kinds -> removeRuns(Query.ALL.withLabels(Marks.RUN), kinds));
  }

  /**
   * Owners go before pods, which they would replace, and namespaces last. What nodes own goes with
   * them.
   */
  private Future<Void> removeRuns(Query marked, List<Kind<?>> kinds) {
    Set<String> apart =
        Stream.of(Kinds.POD, Kinds.NAMESPACE, Kinds.NODE, Kinds.CSI_NODE)
            .map(Kind::resource)
            .collect(toSet());
    Query runs = marked.withLabels(marked.labels() + ",!" + Marks.NODE);
    return Future.join(
            kinds.stream()
                .filter(kind -> !apart.contains(kind.resource()))
                .map(kind -> removeAll(kind, runs))
                .toList())
        // No kubelet may be left to confirm that a pod has stopped.
        .compose(
            done ->
                removeAll(
                    Kinds.POD,
                    marked,
                    pod ->
                        delete(
                            client,
                            Kinds.POD,
                            pod.getMetadata(),
                            !realNodes.contains(pod.getSpec().getNodeName()))))
        .compose(done -> removeAll(Kinds.NAMESPACE, marked));
  }

  private <T extends Message> Future<Void> removeAll(Kind<T> kind, Query query) {
    return removeAll(kind, query, object -> delete(client, kind, Metas.of(object), false));
  }

  private <T extends Message> Future<Void> removeAll(
      Kind<T> kind, Query query, Function<T, Future<Void>> remove) {
    return list(kind, query)
        .compose(
            objects ->
                Future.join(
                    objects.stream()
                        .map(
                            object ->
                                window
                                    .run(() -> remove.apply(object))
                                    .onSuccess(
                                        gone ->
                                            result
                                                .removed()
                                                .merge(kind.resource(), 1, Integer::sum)))
                        .toList()))
        .<Void>mapEmpty()
        .recover(failure -> problem(kind.resource(), failure));
  }

  private <T extends Message> Future<List<T>> list(Kind<T> kind, Query query) {
    return window
        .run(() -> Retries.patiently(client.loop(), () -> client.list(kind, query)))
        .recover(
            failure ->
                ApiException.code(failure) == 404
                    ? succeededFuture(List.of())
                    : failedFuture(failure));
  }

  /** A run may have applied any kind that the server has. */
  private Future<List<Kind<?>>> servedKinds() {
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
                    resource.path("verbs").valueStream().map(JsonNode::asText).collect(toSet());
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
        .recover(failure -> problem(root, failure));
  }

  private Future<JsonNode> discover(String path) {
    return Retries.patiently(client.loop(), () -> client.send(Call.path(path)))
        .map(answer -> Json.parse(answer.body()));
  }

  private Future<Void> problem(String where, Throwable failure) {
    result.problems().add(where + ": " + failure.getMessage());
    return succeededFuture();
  }
}
