package io.hollowmark.controllers.garbage;

import io.hollowmark.client.ApiException;
import io.hollowmark.client.Call;
import io.hollowmark.client.Call.Verb;
import io.hollowmark.client.Query;
import io.hollowmark.client.informer.Informer;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.controllers.queue.ControllerClient;
import io.hollowmark.controllers.queue.QueueOptions;
import io.hollowmark.controllers.queue.Reconciler;
import io.hollowmark.controllers.queue.WorkQueue;
import io.hollowmark.controllers.queue.WorkQueues;
import io.hollowmark.k8s.core.v1.Namespace;
import io.hollowmark.k8s.meta.v1.DeleteOptions;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.runtime.loop.Future;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/**
 * Empties a deleted namespace, pods first, and then removes its finalizer. It reads from the server
 * and not from informers, which may be late.
 */
public final class NamespaceController implements Reconciler<Namespace> {
  private static final QueueOptions QUEUE =
      QueueOptions.of("namespace", 10).withBackoff(Duration.ofMillis(5), Duration.ofMinutes(1));
  private static final String FINALIZER = "kubernetes";

  /** Upstream waits this long after each change, so that every API server has seen the deletion. */
  private static final Duration DELAY = Duration.ofSeconds(5);

  /** Upstream's guess at how long a finalizer takes. */
  private static final long FINALIZER_SECONDS = 15;

  private final DeletableKinds kinds;
  private final ControllerClient client;
  private final WorkQueue queue;

  public NamespaceController(
      InformerFactory informers, DeletableKinds kinds, WorkQueues queues, ControllerClient client) {
    this.kinds = kinds;
    this.client = client;
    Informer<Namespace> namespaces = informers.of(Kinds.NAMESPACE);
    queue = queues.create(QUEUE, namespaces, this);
    namespaces.listen(
        (before, after) -> {
          if (after != null && after.getMetadata().hasDeletionTimestamp()) {
            queue.addAfter(ObjectMetas.key(after), DELAY);
          }
        });
  }

  @Override
  public Future<?> reconcile(Namespace cached) {
    return client
        .api()
        .get(Kinds.NAMESPACE, "", cached.getMetadata().getName())
        .compose(
            namespace ->
                namespace.getMetadata().hasDeletionTimestamp()
                        && namespace.getSpec().getFinalizersList().contains(FINALIZER)
                    ? empty(namespace)
                    : Future.<Void>succeededFuture())
        .recover(ApiException.ignoring(404));
  }

  private Future<Void> empty(Namespace namespace) {
    String name = namespace.getMetadata().getName();
    List<Kind<?>> others =
        Stream.concat(
                kinds.all().stream().filter(kind -> kind.namespaced() && !kind.equals(Kinds.POD)),
                Stream.of(Kinds.EVENT))
            .toList();
    RemainingContent remaining = RemainingContent.none();
    return gracePeriod(namespace)
        .compose(
            grace ->
                deleteAll(Kinds.POD, name, remaining)
                    .compose(
                        pods ->
                            remaining.resources().isEmpty()
                                ? ControllerClient.inTurn(
                                    others, kind -> deleteAll(kind, name, remaining))
                                : Future.<Void>succeededFuture())
                    .compose(
                        deleted ->
                            client.status(
                                Kinds.NAMESPACE,
                                namespace,
                                remaining.shownOn(namespace, client.now())))
                    .compose(shown -> finalizeOrRequeue(shown, remaining, grace)));
  }

  /** Looks again after half the time that the rest may take, or with back-off if it is overdue. */
  private Future<Void> finalizeOrRequeue(
      Namespace namespace, RemainingContent remaining, long graceSeconds) {
    if (remaining.resources().isEmpty()) {
      Namespace.Builder done = namespace.toBuilder();
      done.getSpecBuilder()
          .clearFinalizers()
          .addAllFinalizers(
              namespace.getSpec().getFinalizersList().stream()
                  .filter(each -> !each.equals(FINALIZER))
                  .toList());
      return client
          .api()
          .send(
              Call.to(Verb.PUT, Kinds.NAMESPACE, namespace.getMetadata())
                  .subresource("finalize")
                  .body(Kinds.NAMESPACE, done.build()))
          .mapEmpty();
    }
    if (graceSeconds == 0 && remaining.finalizers().isEmpty()) {
      return Future.failedFuture(
          new ApiException(409, "Conflict", "objects remain: " + remaining.resources()));
    }
    queue.addAfter(
        ObjectMetas.key(namespace),
        Duration.ofSeconds((graceSeconds > 0 ? graceSeconds : FINALIZER_SECONDS) / 2 + 1));
    return Future.succeededFuture();
  }

  /** The longest grace period of the pods that still run, or 0 if that has passed. */
  private Future<Long> gracePeriod(Namespace namespace) {
    return client
        .api()
        .list(Kinds.POD, Query.in(namespace.getMetadata().getName()))
        .map(
            pods -> {
              long longest =
                  pods.stream()
                      .filter(pod -> !Pods.finished(pod))
                      .mapToLong(pod -> pod.getSpec().getTerminationGracePeriodSeconds())
                      .max()
                      .orElse(0);
              return client.now().getEpochSecond()
                          - namespace.getMetadata().getDeletionTimestamp().getSeconds()
                      < longest
                  ? longest
                  : 0;
            });
  }

  /** A kind that is no longer served has nothing left. */
  private Future<Void> deleteAll(Kind<?> kind, String namespace, RemainingContent remaining) {
    return client
        .api()
        .send(
            Query.in(namespace)
                .call(Verb.DELETECOLLECTION, kind)
                .body(
                    Kinds.DELETE_OPTIONS,
                    DeleteOptions.newBuilder().setPropagationPolicy("Background").build()))
        .compose(
            deleted ->
                client
                    .api()
                    .list(kind, Query.in(namespace))
                    .<Void>map(
                        left -> {
                          left.forEach(object -> remaining.add(kind, ObjectMetas.of(object)));
                          return null;
                        }))
        .recover(ApiException.ignoring(404));
  }
}
