package io.hollowmark.controllers.volume;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.Message;
import io.hollowmark.client.ApiException;
import io.hollowmark.client.informer.Informer;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.controllers.queue.ControllerClient;
import io.hollowmark.controllers.queue.QueueOptions;
import io.hollowmark.controllers.queue.WorkQueue;
import io.hollowmark.controllers.queue.WorkQueues;
import io.hollowmark.k8s.core.v1.ObjectReference;
import io.hollowmark.k8s.core.v1.PersistentVolume;
import io.hollowmark.k8s.core.v1.PersistentVolumeClaim;
import io.hollowmark.k8s.core.v1.PersistentVolumeSource;
import io.hollowmark.k8s.storage.v1.StorageClass;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.placement.VolumeMatching;
import io.hollowmark.runtime.loop.Future;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Binds claims to volumes, and releases the volumes of deleted claims. A binding is written to the
 * volume first, so one that was cut short is finished from there.
 */
public final class PersistentVolumeController {
  static final String PROVISIONER = "volume.kubernetes.io/storage-provisioner";
  static final String PROVISIONED_BY = "pv.kubernetes.io/provisioned-by";
  private static final Duration RESYNC = Duration.ofSeconds(15);

  private final ControllerClient client;
  private final Informer<PersistentVolumeClaim> claims;
  private final Informer<PersistentVolume> volumes;
  private final Informer<StorageClass> classes;
  private final Informer.Index<PersistentVolume> byClaim;
  private final ClaimUsers users;
  private final WorkQueue claimQueue;
  private final WorkQueue volumeQueue;

  public PersistentVolumeController(
      InformerFactory informers, ClaimUsers users, WorkQueues queues, ControllerClient client) {
    this.client = client;
    this.users = users;
    claims = informers.of(Kinds.PERSISTENT_VOLUME_CLAIM);
    volumes = informers.of(Kinds.PERSISTENT_VOLUME);
    classes = informers.of(Kinds.STORAGE_CLASS);
    byClaim = volumes.index(PersistentVolumeController::claimKey);
    claimQueue = queues.forEach(QueueOptions.of("claims", 1), claims, this::reconcileClaim);
    volumeQueue = queues.forEach(QueueOptions.of("volumes", 1), volumes, this::reconcileVolume);
    claims.listen(
        (before, after) ->
            byClaim
                .get(ObjectMetas.key(requireNonNull(after == null ? before : after)))
                .forEach(volume -> volumeQueue.add(ObjectMetas.key(volume))));
    volumes.listen(
        (before, after) -> {
          PersistentVolume volume = requireNonNull(after == null ? before : after);
          if (volume.getSpec().hasClaimRef()) {
            claimQueue.add(claimKey(volume));
          }
        });
  }

  private static String claimKey(PersistentVolume volume) {
    ObjectReference claim = volume.getSpec().getClaimRef();
    return volume.getSpec().hasClaimRef()
        ? ObjectMetas.key(claim.getNamespace(), claim.getName())
        : "none";
  }

  private Future<?> reconcileClaim(PersistentVolumeClaim claim) {
    String name = claim.getSpec().getVolumeName();
    PersistentVolume volume = volumes.get(ObjectMetas.key("", name));
    if (claim.getMetadata().containsAnnotations(VolumeMatching.BIND_COMPLETED)) {
      if (volume == null) {
        return lose(
            claim,
            "ClaimLost",
            name.isEmpty()
                ? "Bound claim has lost reference to PersistentVolume. Data on the volume is lost!"
                : "Bound claim has lost its PersistentVolume. Data on the volume is lost!");
      }
      return !volume.getSpec().hasClaimRef() || VolumeMatching.reservedFor(volume, claim)
          ? bind(volume, claim)
          : lose(
              claim,
              "ClaimMisbound",
              "Two claims are bound to the same volume, this one is bound incorrectly");
    }
    // As upstream, a waiting claim finds a new volume or class only at its next resync.
    claimQueue.addAfter(ObjectMetas.key(claim), RESYNC);
    if (name.isEmpty()) {
      return findVolume(claim);
    }
    if (volume == null) {
      return Future.succeededFuture();
    }
    if (VolumeMatching.reservedFor(volume, claim)) {
      return bind(volume, claim);
    }
    if (volume.getSpec().hasClaimRef()) {
      return warn(
          claim, "FailedBinding", "volume \"" + name + "\" already bound to a different claim.");
    }
    Optional<String> mismatch = VolumeMatching.mismatch(volume, claim);
    return mismatch.isPresent()
        ? warn(
            claim,
            "VolumeMismatch",
            "Cannot bind to requested volume \"" + name + "\": " + mismatch.get())
        : bind(volume, claim);
  }

  private Future<?> findVolume(PersistentVolumeClaim claim) {
    String className = VolumeMatching.className(claim);
    StorageClass storageClass = classes.get(ObjectMetas.key("", className));
    boolean delayed = storageClass != null && VolumeMatching.waitsForConsumer(storageClass);
    Optional<PersistentVolume> match =
        byClaim.get(ObjectMetas.key(claim)).stream()
            .filter(volume -> VolumeMatching.servesAsReserved(volume, claim))
            .findFirst()
            .or(
                () ->
                    delayed
                        ? Optional.empty()
                        : byClaim.get("none").stream()
                            .filter(volume -> VolumeMatching.availableTo(volume, claim))
                            .min(VolumeMatching.BEST_FIRST));
    if (match.isPresent()) {
      return bind(match.get(), claim);
    }
    if (className.isEmpty()) {
      Optional<StorageClass> fallback =
          claim.getSpec().hasStorageClassName() ? Optional.empty() : defaultClass();
      return fallback.isEmpty()
          ? tell(
              claim,
              "FailedBinding",
              "no persistent volumes available for this claim and no storage class is set")
          : client.update(
              Kinds.PERSISTENT_VOLUME_CLAIM,
              claim.toBuilder()
                  .setSpec(
                      claim.getSpec().toBuilder()
                          .setStorageClassName(fallback.get().getMetadata().getName()))
                  .build());
    }
    if (storageClass == null) {
      return warn(
          claim,
          "ProvisioningFailed",
          "storageclass.storage.k8s.io \"" + className + "\" not found");
    }
    if (delayed && !claim.getMetadata().containsAnnotations(VolumeMatching.SELECTED_NODE)) {
      List<String> waiting =
          users.of(ObjectMetas.key(claim)).stream()
              .filter(pod -> pod.getSpec().getNodeName().isEmpty())
              .map(pod -> pod.getMetadata().getName())
              .toList();
      return waiting.isEmpty()
          ? tell(
              claim,
              "WaitForFirstConsumer",
              "waiting for first consumer to be created before binding")
          : tell(
              claim,
              "WaitForPodScheduled",
              "waiting for "
                  + (waiting.size() == 1 ? "pod " : "pods ")
                  + String.join(",", waiting)
                  + " to be scheduled");
    }
    String provisioner = storageClass.getProvisioner();
    if (provisioner.equals(VolumeMatching.NO_PROVISIONER)) {
      return warn(claim, "ProvisioningFailed", "no volume plugin matched name: " + provisioner);
    }
    PersistentVolumeClaim handedOver =
        ObjectMetas.edit(
            claim,
            metadata ->
                metadata
                    .putAnnotations(PROVISIONER, provisioner)
                    .putAnnotations("volume.beta.kubernetes.io/storage-provisioner", provisioner));
    return update(Kinds.PERSISTENT_VOLUME_CLAIM, claim, handedOver)
        .compose(
            written ->
                tell(
                    written,
                    "ExternalProvisioning",
                    "Waiting for a volume to be created either by the external provisioner '"
                        + provisioner
                        + "' or manually by the system administrator. If volume creation is delayed, please verify that the provisioner is running and correctly registered."));
  }

  /** The newest of those that are marked as the default. */
  private Optional<StorageClass> defaultClass() {
    return classes.all().stream()
        .filter(
            each ->
                Stream.of(
                        "storageclass.kubernetes.io/is-default-class",
                        "storageclass.beta.kubernetes.io/is-default-class")
                    .anyMatch(
                        key -> each.getMetadata().getAnnotationsOrDefault(key, "").equals("true")))
        .min(
            Comparator.<StorageClass>comparingLong(
                    each -> -each.getMetadata().getCreationTimestamp().getSeconds())
                .thenComparing(each -> each.getMetadata().getName()));
  }

  private Future<?> bind(PersistentVolume volume, PersistentVolumeClaim claim) {
    PersistentVolumeClaim.Builder named = claim.toBuilder();
    if (claim.getSpec().getVolumeName().isEmpty()) {
      named.getSpecBuilder().setVolumeName(volume.getMetadata().getName());
      named.getMetadataBuilder().putAnnotations(VolumeMatching.BOUND_BY_CONTROLLER, "yes");
    }
    named.getMetadataBuilder().putAnnotations(VolumeMatching.BIND_COMPLETED, "yes");
    return update(Kinds.PERSISTENT_VOLUME, volume, VolumeMatching.reserve(volume, claim))
        .compose(reserved -> setPhase(reserved, "Bound", ""))
        .compose(bound -> update(Kinds.PERSISTENT_VOLUME_CLAIM, claim, named.build()))
        .compose(
            written -> {
              PersistentVolumeClaim.Builder bound = written.toBuilder();
              if (!written.getStatus().getPhase().equals("Bound")) {
                bound
                    .getStatusBuilder()
                    .setPhase("Bound")
                    .clearAccessModes()
                    .addAllAccessModes(volume.getSpec().getAccessModesList())
                    .putAllCapacity(volume.getSpec().getCapacityMap());
              }
              return client.status(Kinds.PERSISTENT_VOLUME_CLAIM, written, bound.build());
            });
  }

  private Future<?> lose(PersistentVolumeClaim claim, String reason, String message) {
    return claim.getStatus().getPhase().equals("Lost")
        ? Future.succeededFuture()
        : client
            .status(
                Kinds.PERSISTENT_VOLUME_CLAIM,
                claim,
                claim.toBuilder()
                    .setStatus(
                        claim.getStatus().toBuilder()
                            .setPhase("Lost")
                            .clearAccessModes()
                            .clearCapacity())
                    .build())
            .compose(lost -> warn(lost, reason, message));
  }

  private Future<?> reconcileVolume(PersistentVolume volume) {
    ObjectReference holder = volume.getSpec().getClaimRef();
    if (holder.getUid().isEmpty()) {
      return setPhase(volume, "Available", "");
    }
    PersistentVolumeClaim claim = claims.get(claimKey(volume));
    if (claim == null || !VolumeMatching.reservedFor(volume, claim)) {
      // The cache of claims may lag behind that of volumes, and a release cannot be undone.
      return client
          .api()
          .get(Kinds.PERSISTENT_VOLUME_CLAIM, holder.getNamespace(), holder.getName())
          .map(latest -> VolumeMatching.reservedFor(volume, latest))
          .recover(
              failure ->
                  ApiException.code(failure) == 404
                      ? Future.succeededFuture(false)
                      : Future.failedFuture(failure))
          .compose(exists -> exists ? Future.succeededFuture(volume) : release(volume));
    }
    String taken = claim.getSpec().getVolumeName();
    if (taken.isEmpty() || taken.equals(volume.getMetadata().getName())) {
      return Future.succeededFuture();
    }
    return volume.getMetadata().containsAnnotations(PROVISIONED_BY)
            && policy(volume).equals("Delete")
        ? release(volume)
        : unbind(volume);
  }

  /** Deleting a released volume is up to whoever provisioned it. */
  private Future<PersistentVolume> release(PersistentVolume volume) {
    PersistentVolumeSource source = volume.getSpec().getPersistentVolumeSource();
    if (volume.getStatus().getPhase().equals("Failed")) {
      return Future.succeededFuture(volume);
    }
    return setPhase(volume, "Released", "")
        .compose(
            released ->
                switch (policy(volume)) {
                  case "Recycle" ->
                      source.hasNfs() || source.hasHostPath()
                          ? unbind(released)
                          : fail(
                              released,
                              "VolumeFailedRecycle",
                              "No recycler plugin found for the volume!");
                  case "Delete" ->
                      source.hasCsi() || volume.getMetadata().containsAnnotations(PROVISIONED_BY)
                          ? Future.succeededFuture(released)
                          : fail(
                              released,
                              "VolumeFailedDelete",
                              "error getting deleter volume plugin for volume \""
                                  + volume.getMetadata().getName()
                                  + "\": no volume plugin matched");
                  default -> Future.succeededFuture(released);
                });
  }

  private Future<PersistentVolume> fail(PersistentVolume volume, String reason, String message) {
    return setPhase(volume, "Failed", message)
        .onSuccess(
            failed ->
                client.warning(Kinds.PERSISTENT_VOLUME, failed.getMetadata(), reason, message));
  }

  /** A volume that a user reserved stays reserved for the claim's name. */
  private Future<PersistentVolume> unbind(PersistentVolume volume) {
    PersistentVolume.Builder free = volume.toBuilder();
    if (volume.getMetadata().containsAnnotations(VolumeMatching.BOUND_BY_CONTROLLER)) {
      free.getSpecBuilder().clearClaimRef();
      free.getMetadataBuilder().removeAnnotations(VolumeMatching.BOUND_BY_CONTROLLER);
    } else {
      free.getSpecBuilder().getClaimRefBuilder().clearUid();
    }
    return client.update(Kinds.PERSISTENT_VOLUME, free.build());
  }

  private static String policy(PersistentVolume volume) {
    return volume.getSpec().getPersistentVolumeReclaimPolicy();
  }

  private Future<PersistentVolume> setPhase(PersistentVolume volume, String phase, String message) {
    return volume.getStatus().getPhase().equals(phase)
        ? Future.succeededFuture(volume)
        : client.status(
            Kinds.PERSISTENT_VOLUME,
            volume,
            volume.toBuilder()
                .setStatus(volume.getStatus().toBuilder().setPhase(phase).setMessage(message))
                .build());
  }

  private <T extends Message> Future<T> update(Kind<T> kind, T before, T after) {
    return before.equals(after) ? Future.succeededFuture(before) : client.update(kind, after);
  }

  private Future<Void> tell(PersistentVolumeClaim claim, String reason, String message) {
    client.normal(Kinds.PERSISTENT_VOLUME_CLAIM, claim.getMetadata(), reason, message);
    return Future.succeededFuture();
  }

  private Future<Void> warn(PersistentVolumeClaim claim, String reason, String message) {
    client.warning(Kinds.PERSISTENT_VOLUME_CLAIM, claim.getMetadata(), reason, message);
    return Future.succeededFuture();
  }
}
