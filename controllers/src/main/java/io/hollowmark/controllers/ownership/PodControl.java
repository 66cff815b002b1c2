package io.hollowmark.controllers.ownership;

import io.hollowmark.client.ApiException;
import io.hollowmark.controllers.queue.ControllerClient;
import io.hollowmark.controllers.queue.WorkQueue;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodTemplateSpec;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.runtime.loop.Future;
import java.util.Collection;
import java.util.List;
import java.util.function.Function;

/**
 * Creates and deletes a workload's pods, with upstream's Events on the workload. Each write becomes
 * an expectation of the workload's queue, so its next reconcile sees the write.
 */
public final class PodControl {
  private static final int MAX_BATCH = 500;

  private final Kind<?> ownerKind;
  private final ControllerClient client;
  private final WorkQueue queue;

  public PodControl(Kind<?> ownerKind, ControllerClient client, WorkQueue queue) {
    this.ownerKind = ownerKind;
    this.client = client;
    this.queue = queue;
  }

  /** A pod from a template, for the caller to finish. */
  public static Pod.Builder from(Kind<?> ownerKind, ObjectMeta owner, PodTemplateSpec template) {
    ObjectMeta given = template.getMetadata();
    return Pod.newBuilder()
        .setSpec(template.getSpec())
        .setMetadata(
            ObjectMeta.newBuilder()
                .setNamespace(owner.getNamespace())
                .setGenerateName(owner.getName() + "-")
                .putAllLabels(given.getLabelsMap())
                .putAllAnnotations(given.getAnnotationsMap())
                .addAllFinalizers(given.getFinalizersList())
                .addOwnerReferences(ControllerRefManager.controlledBy(ownerKind, owner)));
  }

  /**
   * Writes in batches of 1, 2, 4 and so on, and stops after a batch with a failure, so that a
   * template that is refused costs one request. A namespace that is being deleted refuses every
   * pod, which is no reason to try again.
   */
  public static <T> Future<Void> slowStart(List<T> items, Function<T, Future<?>> write) {
    return batches(items, write, 1)
        .recover(
            failure ->
                namespaceTerminating(failure)
                    ? Future.succeededFuture()
                    : Future.failedFuture(failure));
  }

  public Future<Void> create(ObjectMeta owner, List<Pod> pods) {
    return slowStart(pods, pod -> create(owner, pod));
  }

  public Future<?> create(ObjectMeta owner, Pod pod) {
    return client
        .api()
        .create(Kinds.POD, pod)
        .andThen(
            result -> {
              if (result.succeeded()) {
                queue.expect(key(owner), client.observed(Kinds.POD, result.result()));
                client.normal(
                    ownerKind,
                    owner,
                    "SuccessfulCreate",
                    "Created pod: " + result.result().getMetadata().getName());
              } else if (!namespaceTerminating(result.cause())) {
                client.warning(
                    ownerKind,
                    owner,
                    "FailedCreate",
                    "Error creating: " + result.cause().getMessage());
              }
            });
  }

  public Future<Void> delete(ObjectMeta owner, Collection<Pod> pods) {
    return ControllerClient.each(pods, pod -> delete(owner, pod));
  }

  /** A pod that is gone already counts as deleted. */
  public Future<?> delete(ObjectMeta owner, Pod pod) {
    return client
        .api()
        .delete(Kinds.POD, pod.getMetadata())
        .recover(ApiException.ignoring(404, 409))
        .andThen(
            result -> {
              if (result.succeeded()) {
                queue.expect(key(owner), client.observedDeletion(Kinds.POD, pod.getMetadata()));
                client.normal(
                    ownerKind,
                    owner,
                    "SuccessfulDelete",
                    "Deleted pod: " + pod.getMetadata().getName());
              } else {
                client.warning(
                    ownerKind,
                    owner,
                    "FailedDelete",
                    "Error deleting: " + result.cause().getMessage());
              }
            });
  }

  private static <T> Future<Void> batches(List<T> items, Function<T, Future<?>> write, int batch) {
    if (items.isEmpty()) {
      return Future.succeededFuture();
    }
    int size = Math.min(batch, items.size());
    return ControllerClient.each(items.subList(0, size), write)
        .compose(
            done ->
                batches(items.subList(size, items.size()), write, Math.min(MAX_BATCH, 2 * batch)));
  }

  private static String key(ObjectMeta owner) {
    return ObjectMetas.key(owner.getNamespace(), owner.getName());
  }

  private static boolean namespaceTerminating(Throwable failure) {
    return failure instanceof ApiException refusal
        && refusal.status().getDetails().getCausesList().stream()
            .anyMatch(cause -> cause.getReason().equals("NamespaceTerminating"));
  }
}
