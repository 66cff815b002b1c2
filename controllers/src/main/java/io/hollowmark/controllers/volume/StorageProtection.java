package io.hollowmark.controllers.volume;

import com.google.protobuf.Message;
import io.hollowmark.client.informer.Informer;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.controllers.queue.ControllerClient;
import io.hollowmark.controllers.queue.QueueOptions;
import io.hollowmark.controllers.queue.WorkQueue;
import io.hollowmark.controllers.queue.WorkQueues;
import io.hollowmark.k8s.core.v1.PersistentVolumeClaim;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.runtime.loop.Future;
import java.util.function.BooleanSupplier;

/** Keeps a deleted claim while a scheduled pod names it, and a deleted volume while it is bound. */
public final class StorageProtection {
  private StorageProtection() {}

  public static void claims(
      InformerFactory informers, ClaimUsers users, WorkQueues queues, ControllerClient client) {
    Informer<PersistentVolumeClaim> claims = informers.of(Kinds.PERSISTENT_VOLUME_CLAIM);
    WorkQueue queue =
        queues.forEach(
            QueueOptions.of("pvcprotection", 1),
            claims,
            claim ->
                protect(
                    client,
                    Kinds.PERSISTENT_VOLUME_CLAIM,
                    claim,
                    "kubernetes.io/pvc-protection",
                    () -> inUse(claim, users)));
    users.onChange(queue::add);
  }

  public static void volumes(
      InformerFactory informers, WorkQueues queues, ControllerClient client) {
    queues.forEach(
        QueueOptions.of("pvprotection", 1),
        informers.of(Kinds.PERSISTENT_VOLUME),
        volume ->
            protect(
                client,
                Kinds.PERSISTENT_VOLUME,
                volume,
                "kubernetes.io/pv-protection",
                () -> volume.getStatus().getPhase().equals("Bound")));
  }

  /** A pod that has shut down no longer holds its own ephemeral claim, or neither could go. */
  private static boolean inUse(PersistentVolumeClaim claim, ClaimUsers users) {
    return users.of(ObjectMetas.key(claim)).stream()
        .filter(pod -> !pod.getSpec().getNodeName().isEmpty())
        .anyMatch(
            pod ->
                !(Pods.terminating(pod)
                    && pod.getMetadata().getDeletionGracePeriodSeconds() == 0
                    && EphemeralVolumeController.owns(pod, claim)));
  }

  private static <T extends Message> Future<?> protect(
      ControllerClient client, Kind<T> kind, T object, String finalizer, BooleanSupplier inUse) {
    ObjectMeta metadata = ObjectMetas.of(object);
    boolean held = metadata.getFinalizersList().contains(finalizer);
    if (!metadata.hasDeletionTimestamp()) {
      return held
          ? Future.succeededFuture()
          : client.patchOwnersAndFinalizers(
              kind, metadata.toBuilder().addFinalizers(finalizer).build());
    }
    return held && !inUse.getAsBoolean()
        ? client.patchOwnersAndFinalizers(kind, ObjectMetas.withoutFinalizer(metadata, finalizer))
        : Future.succeededFuture();
  }
}
