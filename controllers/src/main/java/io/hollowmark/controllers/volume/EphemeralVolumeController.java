package io.hollowmark.controllers.volume;

import static java.util.Objects.requireNonNull;

import io.hollowmark.client.informer.Informer;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.controllers.queue.ControllerClient;
import io.hollowmark.controllers.queue.QueueOptions;
import io.hollowmark.controllers.queue.Reconciler;
import io.hollowmark.controllers.queue.WorkQueue;
import io.hollowmark.controllers.queue.WorkQueues;
import io.hollowmark.k8s.core.v1.PersistentVolumeClaim;
import io.hollowmark.k8s.core.v1.PersistentVolumeClaimTemplate;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.Volume;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.runtime.loop.Future;

/** Makes the claim of each generic ephemeral volume. The pod owns it, so it goes with the pod. */
public final class EphemeralVolumeController implements Reconciler<Pod> {
  private final ControllerClient client;
  private final Informer<PersistentVolumeClaim> claims;

  public EphemeralVolumeController(
      InformerFactory informers, ClaimUsers users, WorkQueues queues, ControllerClient client) {
    this.client = client;
    claims = informers.of(Kinds.PERSISTENT_VOLUME_CLAIM);
    Informer<Pod> pods = informers.of(Kinds.POD);
    WorkQueue queue =
        queues.create(
            QueueOptions.of("ephemeral-volume", 5),
            key -> {
              Pod pod = pods.get(key);
              return pod == null ? Future.succeededFuture() : reconcile(pod);
            });
    pods.listen(
        (before, after) -> {
          if (after != null
              && after.getSpec().getVolumesCount() > 0
              && (before == null
                  || !before.getMetadata().getUid().equals(after.getMetadata().getUid()))) {
            queue.add(ObjectMetas.key(after));
          }
        });
    claims.listen(
        (before, after) -> {
          if (after == null) {
            users
                .of(ObjectMetas.key(requireNonNull(before)))
                .forEach(pod -> queue.add(ObjectMetas.key(pod)));
          }
        });
  }

  static boolean owns(Pod pod, PersistentVolumeClaim claim) {
    return ObjectMetas.controller(claim.getMetadata())
        .filter(owner -> owner.getUid().equals(pod.getMetadata().getUid()))
        .isPresent();
  }

  @Override
  public Future<?> reconcile(Pod pod) {
    return ControllerClient.inTurn(
        pod.getSpec().getVolumesList().stream()
            .filter(volume -> volume.getVolumeSource().hasEphemeral() && !Pods.terminating(pod))
            .toList(),
        volume ->
            ensureClaim(pod, volume)
                .onFailure(
                    failure ->
                        client.warning(
                            Kinds.POD,
                            pod.getMetadata(),
                            "FailedBinding",
                            "ephemeral volume " + volume.getName() + ": " + failure.getMessage())));
  }

  private Future<?> ensureClaim(Pod pod, Volume volume) {
    ObjectMeta name =
        ObjectMetas.named(pod.getMetadata().getNamespace(), ClaimUsers.claimName(pod, volume));
    PersistentVolumeClaim existing =
        claims.get(ObjectMetas.key(name.getNamespace(), name.getName()));
    if (existing != null) {
      return owns(pod, existing)
          ? Future.succeededFuture()
          : Future.failedFuture(
              "PVC "
                  + ObjectMetas.key(existing)
                  + " was not created for pod "
                  + ObjectMetas.key(pod)
                  + " (pod is not owner)");
    }
    PersistentVolumeClaimTemplate template =
        volume.getVolumeSource().getEphemeral().getVolumeClaimTemplate();
    return client
        .create(
            Kinds.PERSISTENT_VOLUME_CLAIM,
            PersistentVolumeClaim.newBuilder()
                .setMetadata(
                    name.toBuilder()
                        .putAllLabels(template.getMetadata().getLabelsMap())
                        .putAllAnnotations(template.getMetadata().getAnnotationsMap())
                        .addOwnerReferences(
                            ObjectMetas.ownerReference(Kinds.POD, pod.getMetadata())
                                .setController(true)
                                .setBlockOwnerDeletion(true)))
                .setSpec(template.getSpec())
                .build())
        .recover(
            failure ->
                Future.failedFuture("create PVC " + name.getName() + ": " + failure.getMessage()));
  }
}
