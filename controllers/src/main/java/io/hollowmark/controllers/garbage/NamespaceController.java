package io.hollowmark.controllers.garbage;

import io.hollowmark.client.ApiClient;
import io.hollowmark.client.ApiException;
import io.hollowmark.client.Call;
import io.hollowmark.client.Call.Verb;
import io.hollowmark.client.Query;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.controllers.queue.ControllerClient;
import io.hollowmark.controllers.queue.WorkQueue;
import io.hollowmark.controllers.queue.WorkQueues;
import io.hollowmark.k8s.core.v1.Namespace;
import io.hollowmark.k8s.meta.v1.DeleteOptions;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.wire.ListPage;
import io.hollowmark.runtime.Future;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** Empties a deleted namespace, pods first, and then lets it go. */
public final class NamespaceController {
  private static final String FINALIZER = "kubernetes";
  private static final Duration RECHECK = Duration.ofSeconds(1);

  private final DeletableKinds kinds;
  private final ApiClient api;
  private final WorkQueue queue;

  public NamespaceController(
      InformerFactory informers, DeletableKinds kinds, WorkQueues queues, ControllerClient client) {
    this.kinds = kinds;
    this.api = client.api();
    queue = queues.forEach("namespace", informers.of(Kinds.NAMESPACE), this::reconcile);
  }

  private Future<?> reconcile(Namespace namespace) {
    if (!namespace.getMetadata().hasDeletionTimestamp()
        || !namespace.getSpec().getFinalizersList().contains(FINALIZER)) {
      return Future.succeededFuture();
    }
    String name = namespace.getMetadata().getName();
    List<Kind<?>> rest =
        Stream.concat(
                kinds.all().stream().filter(kind -> kind.namespaced() && !kind.equals(Kinds.POD)),
                Stream.of(Kinds.EVENT))
            .toList();
    return empty(List.of(Kinds.POD), name)
        .compose(noPods -> noPods ? empty(rest, name) : Future.succeededFuture(false))
        .compose(
            empty -> {
              if (!empty) {
                queue.addAfter(name, RECHECK);
                return Future.succeededFuture();
              }
              Namespace.Builder done = namespace.toBuilder();
              done.getSpecBuilder()
                  .clearFinalizers()
                  .addAllFinalizers(
                      namespace.getSpec().getFinalizersList().stream()
                          .filter(each -> !each.equals(FINALIZER))
                          .toList());
              return api.send(
                      Call.to(Verb.PUT, Kinds.NAMESPACE, namespace.getMetadata())
                          .subresource("finalize")
                          .body(Kinds.NAMESPACE, done.build()))
                  .<Void>mapEmpty()
                  .recover(ApiException.ignoring(404));
            });
  }

  /**
   * Deletes what is there, and returns whether nothing is left. It asks the server, since a cache
   * may be late.
   */
  private Future<Boolean> empty(List<Kind<?>> of, String namespace) {
    List<Future<Boolean>> each =
        of.stream()
            .map(
                kind ->
                    isEmpty(kind, namespace)
                        .compose(
                            empty ->
                                empty
                                    ? Future.succeededFuture(true)
                                    : api.send(
                                            Query.in(namespace)
                                                .call(Verb.DELETECOLLECTION, kind)
                                                .body(
                                                    Kinds.DELETE_OPTIONS,
                                                    DeleteOptions.newBuilder()
                                                        .setPropagationPolicy("Background")
                                                        .build()))
                                        .compose(deleted -> isEmpty(kind, namespace))))
            .toList();
    return Future.join(each).map(all -> each.stream().allMatch(Future::result));
  }

  private Future<Boolean> isEmpty(Kind<?> kind, String namespace) {
    return api.send(Query.in(namespace).call(Verb.LIST, kind).param("limit", "1"))
        .map(response -> ListPage.decode(kind, response.body()).items().isEmpty())
        .recover(
            failure ->
                ApiException.code(failure) == 404
                    ? Future.succeededFuture(true)
                    : Future.failedFuture(failure));
  }
}
