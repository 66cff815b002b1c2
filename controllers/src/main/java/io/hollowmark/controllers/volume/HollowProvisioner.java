package io.hollowmark.controllers.volume;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import io.hollowmark.client.informer.Informer;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.controllers.queue.ControllerClient;
import io.hollowmark.controllers.queue.QueueOptions;
import io.hollowmark.controllers.queue.Reconciler;
import io.hollowmark.controllers.queue.WorkQueues;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.NodeSelectorTerm;
import io.hollowmark.k8s.core.v1.PersistentVolume;
import io.hollowmark.k8s.core.v1.PersistentVolumeClaim;
import io.hollowmark.k8s.core.v1.PersistentVolumeSpec;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.k8s.storage.v1.StorageClass;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Nodes;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.object.WellKnownLabels;
import io.hollowmark.kube.placement.VolumeMatching;
import io.hollowmark.runtime.loop.Future;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Stands in for the provisioner of every storage class. Its volumes are CSI volumes with nothing
 * behind them. One that a single node writes lies in a zone, as a cloud's disk does.
 */
public final class HollowProvisioner implements Reconciler<PersistentVolumeClaim> {
  /** The pace of the CSI external-provisioner. */
  private static final QueueOptions QUEUE =
      QueueOptions.of("provisioner", 100)
          .withBackoff(Duration.ofSeconds(1), Duration.ofMinutes(5))
          .withoutRetryLimit();

  private static final String HANDLE_PREFIX = "hollow-";

  private final ControllerClient client;
  private final Informer<PersistentVolume> volumes;
  private final Informer<StorageClass> classes;
  private final Informer<Node> nodes;

  private int turn;

  public HollowProvisioner(InformerFactory informers, WorkQueues queues, ControllerClient client) {
    this.client = client;
    volumes = informers.of(Kinds.PERSISTENT_VOLUME);
    classes = informers.of(Kinds.STORAGE_CLASS);
    nodes = informers.of(Kinds.NODE);
    queues.forEach(QUEUE, informers.of(Kinds.PERSISTENT_VOLUME_CLAIM), this);
    queues.forEach(QUEUE, volumes, this::reclaim);
  }

  @Override
  public Future<?> reconcile(PersistentVolumeClaim claim) {
    ObjectMeta metadata = claim.getMetadata();
    String name = "pvc-" + metadata.getUid();
    if (!claim.getSpec().getVolumeName().isEmpty()
        || metadata.hasDeletionTimestamp()
        || !metadata.containsAnnotations(PersistentVolumeController.PROVISIONER)
        || volumes.get(ObjectMetas.key("", name)) != null) {
      return Future.succeededFuture();
    }
    String className = VolumeMatching.className(claim);
    StorageClass storageClass = classes.get(ObjectMetas.key("", className));
    if (storageClass == null) {
      return refuse(claim, "storageclass.storage.k8s.io \"" + className + "\" not found");
    }
    if (claim.getSpec().hasSelector()) {
      return refuse(claim, "claim Selector is not supported");
    }
    Node node;
    if (VolumeMatching.waitsForConsumer(storageClass)) {
      if (!metadata.containsAnnotations(VolumeMatching.SELECTED_NODE)) {
        return Future.succeededFuture();
      }
      node =
          nodes.get(
              ObjectMetas.key("", metadata.getAnnotationsOrThrow(VolumeMatching.SELECTED_NODE)));
      if (node == null) {
        // This asks the scheduler to choose again.
        return client.update(
            Kinds.PERSISTENT_VOLUME_CLAIM,
            ObjectMetas.edit(
                claim, changed -> changed.removeAnnotations(VolumeMatching.SELECTED_NODE)));
      }
    } else {
      node = inNextZone(storageClass);
      if (node == null && storageClass.getAllowedTopologiesCount() > 0) {
        return refuse(
            claim, "error generating accessibility requirements: no available topology found");
      }
    }
    client.normal(
        Kinds.PERSISTENT_VOLUME_CLAIM,
        metadata,
        "Provisioning",
        "External provisioner is provisioning volume for claim \"" + ObjectMetas.key(claim) + "\"");
    return client
        .create(
            Kinds.PERSISTENT_VOLUME,
            volume(
                name,
                claim,
                storageClass,
                node == null ? Map.of() : node.getMetadata().getLabelsMap()))
        .onSuccess(
            created ->
                client.normal(
                    Kinds.PERSISTENT_VOLUME_CLAIM,
                    metadata,
                    "ProvisioningSucceeded",
                    "Successfully provisioned volume " + name));
  }

  /** The zones that the class allows take turns. */
  private @Nullable Node inNextZone(StorageClass storageClass) {
    Map<String, Node> zones = new TreeMap<>();
    for (Node node : nodes.all()) {
      if (VolumeMatching.allows(storageClass, node.getMetadata().getLabelsMap())) {
        zones.putIfAbsent(Nodes.zone(node), node);
      }
    }
    return zones.isEmpty()
        ? null
        : Iterables.get(zones.values(), Math.floorMod(turn++, zones.size()));
  }

  private static PersistentVolume volume(
      String name,
      PersistentVolumeClaim claim,
      StorageClass storageClass,
      Map<String, String> nodeLabels) {
    PersistentVolume.Builder volume = PersistentVolume.newBuilder();
    volume
        .getMetadataBuilder()
        .setName(name)
        .putAnnotations(PersistentVolumeController.PROVISIONED_BY, storageClass.getProvisioner());
    PersistentVolumeSpec.Builder spec =
        volume
            .getSpecBuilder()
            .putCapacity("storage", VolumeMatching.request(claim))
            .addAllAccessModes(claim.getSpec().getAccessModesList())
            .setVolumeMode(claim.getSpec().getVolumeMode())
            .setClaimRef(VolumeMatching.reference(claim))
            .setStorageClassName(storageClass.getMetadata().getName())
            .addAllMountOptions(storageClass.getMountOptionsList())
            .setPersistentVolumeReclaimPolicy(storageClass.getReclaimPolicy());
    if (!claim.getSpec().getVolumeAttributesClassName().isEmpty()) {
      spec.setVolumeAttributesClassName(claim.getSpec().getVolumeAttributesClassName());
    }
    // A provisioner's name may have a slash, and a driver's may not.
    spec.getPersistentVolumeSourceBuilder()
        .getCsiBuilder()
        .setDriver(storageClass.getProvisioner().replace('/', '.'))
        .setVolumeHandle(HANDLE_PREFIX + claim.getMetadata().getUid());
    Set<String> keys = new TreeSet<>();
    storageClass.getAllowedTopologiesList().stream()
        .filter(term -> VolumeMatching.matches(term, nodeLabels))
        .limit(1)
        .forEach(
            term -> term.getMatchLabelExpressionsList().forEach(each -> keys.add(each.getKey())));
    if (HollowAttacher.singleNode(spec.getAccessModesList())
        && nodeLabels.containsKey(WellKnownLabels.ZONE)) {
      keys.add(WellKnownLabels.ZONE);
    }
    if (!keys.isEmpty()) {
      NodeSelectorTerm.Builder term =
          spec.getNodeAffinityBuilder().getRequiredBuilder().addNodeSelectorTermsBuilder();
      keys.forEach(
          key ->
              term.addMatchExpressionsBuilder()
                  .setKey(key)
                  .setOperator("In")
                  .addValues(requireNonNull(nodeLabels.get(key))));
    }
    return volume.build();
  }

  private Future<?> refuse(PersistentVolumeClaim claim, String cause) {
    String message =
        "failed to provision volume with StorageClass \""
            + VolumeMatching.className(claim)
            + "\": "
            + cause;
    client.warning(
        Kinds.PERSISTENT_VOLUME_CLAIM, claim.getMetadata(), "ProvisioningFailed", message);
    return Future.failedFuture(message);
  }

  /** It deletes only the volumes that it made. */
  private Future<?> reclaim(PersistentVolume volume) {
    return volume.getStatus().getPhase().equals("Released")
            && !volume.getMetadata().hasDeletionTimestamp()
            && volume.getSpec().getPersistentVolumeReclaimPolicy().equals("Delete")
            && volume
                .getSpec()
                .getPersistentVolumeSource()
                .getCsi()
                .getVolumeHandle()
                .startsWith(HANDLE_PREFIX)
        ? client.delete(Kinds.PERSISTENT_VOLUME, volume.getMetadata())
        : Future.succeededFuture();
  }
}
