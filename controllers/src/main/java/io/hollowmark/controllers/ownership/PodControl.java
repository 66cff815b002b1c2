package io.hollowmark.controllers.ownership;

import io.hollowmark.client.ApiException;
import io.hollowmark.controllers.queue.ControllerClient;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodTemplateSpec;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.runtime.Future;
import java.util.Collection;
import java.util.List;

/** Creates and deletes a workload's pods, with upstream's Events on the workload. */
public final class PodControl {
  private final Kind<?> ownerKind;
  private final ControllerClient client;

  public PodControl(Kind<?> ownerKind, ControllerClient client) {
    this.ownerKind = ownerKind;
    this.client = client;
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
   * Creates in batches of 1, 2, 4 and so on, and stops after a batch with a failure, so that a
   * template that is refused costs one request.
   */
  public Future<Void> create(ObjectMeta owner, List<Pod> pods) {
    return createFrom(owner, pods, 1);
  }

  public Future<Void> delete(ObjectMeta owner, Collection<Pod> pods) {
    return ControllerClient.each(
        pods,
        pod ->
            client
                .delete(Kinds.POD, pod.getMetadata())
                .onComplete(
                    deleted ->
                        client.normal(
                            ownerKind,
                            owner,
                            "SuccessfulDelete",
                            "Deleted pod: " + pod.getMetadata().getName()),
                    failure ->
                        client.warning(
                            ownerKind,
                            owner,
                            "FailedDelete",
                            "Error deleting: " + failure.getMessage())));
  }

  private Future<Void> createFrom(ObjectMeta owner, List<Pod> pods, int batch) {
    if (pods.isEmpty()) {
      return Future.succeededFuture();
    }
    int size = Math.min(batch, pods.size());
    return ControllerClient.each(
            pods.subList(0, size),
            pod ->
                client
                    .create(Kinds.POD, pod)
                    .onComplete(
                        created ->
                            client.normal(
                                ownerKind,
                                owner,
                                "SuccessfulCreate",
                                "Created pod: " + created.getMetadata().getName()),
                        failure -> {
                          if (!namespaceIsEnding(failure)) {
                            client.warning(
                                ownerKind,
                                owner,
                                "FailedCreate",
                                "Error creating: " + failure.getMessage());
                          }
                        }))
        .compose(done -> createFrom(owner, pods.subList(size, pods.size()), 2 * batch));
  }

  private static boolean namespaceIsEnding(Throwable failure) {
    return failure instanceof ApiException refusal
        && refusal.status().getDetails().getCausesList().stream()
            .anyMatch(cause -> cause.getReason().equals("NamespaceTerminating"));
  }
}
