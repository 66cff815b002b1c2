package io.hollowmark.client.guard;

import static io.hollowmark.runtime.loop.Future.failedFuture;
import static io.hollowmark.runtime.loop.Future.succeededFuture;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.protobuf.Message;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.ApiException;
import io.hollowmark.client.Query;
import io.hollowmark.client.Retries;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.HollowLabels;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.wire.ToJson;
import io.hollowmark.runtime.loop.Future;
import java.util.List;
import java.util.Optional;

/**
 * Deleting a namespace or a CustomResourceDefinition deletes all that is in it. This finds what
 * someone else has put into one that a run made.
 */
public final class ForeignContents {
  /** Workloads and data. Most other kinds are what clusters add to every namespace themselves. */
  private static final List<Kind<?>> VALUED =
      List.of(
          Kinds.DEPLOYMENT,
          Kinds.STATEFUL_SET,
          Kinds.DAEMON_SET,
          Kinds.REPLICA_SET,
          Kinds.REPLICATION_CONTROLLER,
          Kinds.CRON_JOB,
          Kinds.JOB,
          Kinds.POD,
          Kinds.SERVICE,
          Kinds.PERSISTENT_VOLUME_CLAIM,
          Kinds.SECRET,
          Kinds.CONFIG_MAP);

  private ForeignContents() {}

  /** Names one of someone else's objects that would be deleted with this one, if there is any. */
  public static Future<Optional<String>> of(ApiClient client, Kind<?> kind, ObjectMeta object) {
    String others = HollowLabels.RUN + "!=" + object.getLabelsOrDefault(HollowLabels.RUN, "");
    if (kind.resource().equals(Kinds.NAMESPACE.resource())) {
      return find(client, VALUED, Query.in(object.getName()).withLabels(others));
    }
    if (!kind.resource().equals(Kinds.CUSTOM_RESOURCE_DEFINITION.resource())) {
      return succeededFuture(Optional.empty());
    }
    return Retries.patiently(
            client.loop(), () -> client.get(Kinds.CUSTOM_RESOURCE_DEFINITION, "", object.getName()))
        .map(definition -> ToJson.object(Kinds.CUSTOM_RESOURCE_DEFINITION, definition).path("spec"))
        .compose(
            spec -> find(client, servedKind(spec), Query.ALL.withLabels(others)),
            ForeignContents::noneIfGone);
  }

  private static List<Kind<?>> servedKind(JsonNode spec) {
    return spec.path("versions")
        .valueStream()
        .filter(version -> version.path("served").asBoolean())
        .limit(1)
        .<Kind<?>>map(
            version ->
                Kind.unstructured(
                    spec.path("group").asText(),
                    version.path("name").asText(),
                    spec.at("/names/kind").asText(),
                    spec.at("/names/plural").asText(),
                    spec.path("scope").asText().equals("Namespaced")))
        .toList();
  }

  private static Future<Optional<String>> find(ApiClient client, List<Kind<?>> kinds, Query query) {
    List<Future<Optional<String>>> found =
        kinds.stream().map(kind -> first(client, kind, query)).toList();
    return Future.all(found)
        .map(all -> found.stream().flatMap(each -> each.result().stream()).findFirst());
  }

  private static <T extends Message> Future<Optional<String>> first(
      ApiClient client, Kind<T> kind, Query query) {
    return Retries.patiently(client.loop(), () -> client.list(kind, query))
        .map(
            objects ->
                objects.stream()
                    .map(ObjectMetas::of)
                    .filter(
                        meta ->
                            meta.getOwnerReferencesCount() == 0
                                && !meta.hasDeletionTimestamp()
                                && !meta.getName().equals("kube-root-ca.crt"))
                    .findFirst()
                    .map(
                        meta ->
                            "the "
                                + kind.name()
                                + " "
                                + ObjectMetas.key(meta.getNamespace(), meta.getName())))
        .recover(ForeignContents::noneIfGone);
  }

  private static Future<Optional<String>> noneIfGone(Throwable failure) {
    return ApiException.code(failure) == 404
        ? succeededFuture(Optional.empty())
        : failedFuture(failure);
  }
}
