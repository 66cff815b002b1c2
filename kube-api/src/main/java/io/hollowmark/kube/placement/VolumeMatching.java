package io.hollowmark.kube.placement;

import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.ObjectReference;
import io.hollowmark.k8s.core.v1.PersistentVolume;
import io.hollowmark.k8s.core.v1.PersistentVolumeClaim;
import io.hollowmark.k8s.core.v1.TopologySelectorTerm;
import io.hollowmark.k8s.core.v1.VolumeNodeAffinity;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.k8s.quantity.Quantity;
import io.hollowmark.k8s.storage.v1.StorageClass;
import io.hollowmark.kube.object.Quantities;
import io.hollowmark.kube.select.Selector;
import java.util.Comparator;
import java.util.Map;
import java.util.Optional;

/** Which volumes suit a claim. The volume controller and the scheduler must agree on that. */
public final class VolumeMatching {
  public static final String BIND_COMPLETED = "pv.kubernetes.io/bind-completed";
  public static final String BOUND_BY_CONTROLLER = "pv.kubernetes.io/bound-by-controller";
  public static final String SELECTED_NODE = "volume.kubernetes.io/selected-node";
  public static final String NO_PROVISIONER = "kubernetes.io/no-provisioner";
  public static final String BETA_CLASS = "volume.beta.kubernetes.io/storage-class";

  /** The fewest access modes first, and then the smallest. */
  public static final Comparator<PersistentVolume> BEST_FIRST =
      Comparator.<PersistentVolume>comparingInt(volume -> volume.getSpec().getAccessModesCount())
          .thenComparing(VolumeMatching::size, Quantities::compare);

  private VolumeMatching() {}

  public static String className(PersistentVolumeClaim claim) {
    return claim
        .getMetadata()
        .getAnnotationsOrDefault(BETA_CLASS, claim.getSpec().getStorageClassName());
  }

  public static String className(PersistentVolume volume) {
    return volume
        .getMetadata()
        .getAnnotationsOrDefault(BETA_CLASS, volume.getSpec().getStorageClassName());
  }

  public static Quantity size(PersistentVolume volume) {
    return volume.getSpec().getCapacityOrDefault("storage", Quantities.ZERO);
  }

  public static Quantity request(PersistentVolumeClaim claim) {
    return claim.getSpec().getResources().getRequestsOrDefault("storage", Quantities.ZERO);
  }

  public static boolean bound(PersistentVolumeClaim claim) {
    return !claim.getSpec().getVolumeName().isEmpty()
        && claim.getMetadata().containsAnnotations(BIND_COMPLETED);
  }

  public static boolean waitsForConsumer(StorageClass storageClass) {
    return storageClass.getVolumeBindingMode().equals("WaitForFirstConsumer");
  }

  /** Whether the volume's {@code claimRef} names this claim. */
  public static boolean reservedFor(PersistentVolume volume, PersistentVolumeClaim claim) {
    ObjectReference holder = volume.getSpec().getClaimRef();
    return holder.getName().equals(claim.getMetadata().getName())
        && holder.getNamespace().equals(claim.getMetadata().getNamespace())
        && (holder.getUid().isEmpty() || holder.getUid().equals(claim.getMetadata().getUid()));
  }

  /**
   * Whether a volume that is reserved for the claim can serve it. Its class and labels do not
   * matter.
   */
  public static boolean servesAsReserved(PersistentVolume volume, PersistentVolumeClaim claim) {
    return reservedFor(volume, claim) && mismatch(volume, claim, false).isEmpty();
  }

  /** Whether the volume is free, and all that the claim asks for. */
  public static boolean availableTo(PersistentVolume volume, PersistentVolumeClaim claim) {
    return !volume.getSpec().hasClaimRef()
        && volume.getStatus().getPhase().equals("Available")
        && mismatch(volume, claim).isEmpty()
        && Selector.of(claim.getSpec().getSelector()).matches(volume.getMetadata().getLabelsMap());
  }

  /** Why a claim cannot have the volume that it names, in upstream's words. */
  public static Optional<String> mismatch(PersistentVolume volume, PersistentVolumeClaim claim) {
    return mismatch(volume, claim, true);
  }

  private static Optional<String> mismatch(
      PersistentVolume volume, PersistentVolumeClaim claim, boolean byClass) {
    if (volume.getMetadata().hasDeletionTimestamp()) {
      return Optional.of(
          "the volume is marked for deletion \"" + volume.getMetadata().getName() + "\"");
    }
    if (Quantities.compare(size(volume), request(claim)) < 0) {
      return Optional.of("requested PV is too small");
    }
    if (byClass && !className(volume).equals(className(claim))) {
      return Optional.of("storageClassName does not match");
    }
    if (!volume
        .getSpec()
        .getVolumeAttributesClassName()
        .equals(claim.getSpec().getVolumeAttributesClassName())) {
      return Optional.of("volumeAttributesClassName does not match");
    }
    if (volume.getSpec().getVolumeMode().equals("Block")
        != claim.getSpec().getVolumeMode().equals("Block")) {
      return Optional.of("incompatible volumeMode");
    }
    return volume.getSpec().getAccessModesList().containsAll(claim.getSpec().getAccessModesList())
        ? Optional.empty()
        : Optional.of("incompatible accessMode");
  }

  /** The volume with the claim as its {@code claimRef}. */
  public static PersistentVolume reserve(PersistentVolume volume, PersistentVolumeClaim claim) {
    if (reservedFor(volume, claim) && !volume.getSpec().getClaimRef().getUid().isEmpty()) {
      return volume;
    }
    PersistentVolume.Builder reserved = volume.toBuilder();
    if (!reservedFor(volume, claim)) {
      reserved.getMetadataBuilder().putAnnotations(BOUND_BY_CONTROLLER, "yes");
    }
    reserved.getSpecBuilder().setClaimRef(reference(claim));
    return reserved.build();
  }

  public static ObjectReference reference(PersistentVolumeClaim claim) {
    ObjectMeta metadata = claim.getMetadata();
    return ObjectReference.newBuilder()
        .setApiVersion("v1")
        .setKind("PersistentVolumeClaim")
        .setNamespace(metadata.getNamespace())
        .setName(metadata.getName())
        .setUid(metadata.getUid())
        .setResourceVersion(metadata.getResourceVersion())
        .build();
  }

  public static boolean reaches(PersistentVolume volume, Node node) {
    VolumeNodeAffinity affinity = volume.getSpec().getNodeAffinity();
    return !affinity.hasRequired() || NodeMatching.matches(affinity.getRequired(), node);
  }

  /** Whether the class may provision where a node has these labels. */
  public static boolean allows(StorageClass storageClass, Map<String, String> labels) {
    return storageClass.getAllowedTopologiesCount() == 0
        || storageClass.getAllowedTopologiesList().stream().anyMatch(term -> matches(term, labels));
  }

  public static boolean matches(TopologySelectorTerm term, Map<String, String> labels) {
    return term.getMatchLabelExpressionsCount() > 0
        && term.getMatchLabelExpressionsList().stream()
            .allMatch(
                each ->
                    labels.containsKey(each.getKey())
                        && each.getValuesList().contains(labels.get(each.getKey())));
  }
}
