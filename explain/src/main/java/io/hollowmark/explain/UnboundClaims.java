package io.hollowmark.explain;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Lists;
import com.google.common.collect.Multimaps;
import io.hollowmark.explain.workload.Humanize;
import io.hollowmark.explain.workload.Ref;
import io.hollowmark.k8s.core.v1.Event;
import io.hollowmark.k8s.core.v1.ObjectReference;
import io.hollowmark.k8s.core.v1.PersistentVolume;
import io.hollowmark.k8s.core.v1.PersistentVolumeClaim;
import io.hollowmark.k8s.core.v1.PersistentVolumeSpec;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.k8s.quantity.Quantity;
import io.hollowmark.k8s.storage.v1.StorageClass;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.object.Quantities;
import io.hollowmark.kube.select.Selector;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Why a claim has no volume. */
final class UnboundClaims {
  static final String NO_CLASS = "no-storage-class";
  static final String NO_VOLUME = "no-volume";
  private static final String CLASS_ANNOTATION = "volume.beta.kubernetes.io/storage-class";

  private final IndexedSnapshot cluster;
  private final ListMultimap<String, PersistentVolume> byClass;
  private final ListMultimap<String, PersistentVolume> unclaimedByClass;
  private final Map<Ref, PersistentVolume> reserved = new LinkedHashMap<>();
  private final Map<List<Object>, Optional<PersistentVolume>> fittingBySpec = new LinkedHashMap<>();

  UnboundClaims(IndexedSnapshot cluster) {
    this.cluster = cluster;
    byClass =
        Multimaps.index(
            cluster.snapshot().all(Kinds.PERSISTENT_VOLUME),
            volume ->
                volume
                    .getMetadata()
                    .getAnnotationsOrDefault(
                        CLASS_ANNOTATION, volume.getSpec().getStorageClassName()));
    unclaimedByClass = ArrayListMultimap.create();
    byClass.forEach(
        (name, volume) -> {
          ObjectReference claim = volume.getSpec().getClaimRef();
          if (volume.getSpec().hasClaimRef()) {
            reserved.put(
                new Ref(
                    Kinds.PERSISTENT_VOLUME_CLAIM.name(), claim.getNamespace(), claim.getName()),
                volume);
          } else {
            unclaimedByClass.put(name, volume);
          }
        });
  }

  /** Whether the volume is free, or is this very claim's. */
  static boolean openTo(PersistentVolume volume, PersistentVolumeClaim claim) {
    ObjectReference holder = volume.getSpec().getClaimRef();
    ObjectMeta meta = claim.getMetadata();
    return !volume.getSpec().hasClaimRef()
        || (holder.getNamespace().equals(meta.getNamespace())
            && holder.getName().equals(meta.getName())
            && (holder.getUid().isEmpty() || holder.getUid().equals(meta.getUid())));
  }

  /** Whether a binder or provisioner may still be at work on it. */
  boolean young(PersistentVolumeClaim claim) {
    return !cluster.overdue(IndexedSnapshot.createdAt(claim).plus(cluster.patience()));
  }

  /** A volume that the claim could bind to. */
  Optional<PersistentVolume> fitting(PersistentVolumeClaim claim) {
    if (!claim.getSpec().getVolumeName().isEmpty()) {
      return Optional.empty();
    }
    return Optional.ofNullable(
            reserved.get(Ref.of(Kinds.PERSISTENT_VOLUME_CLAIM, claim.getMetadata())))
        .filter(volume -> misfit(volume, claim).isEmpty())
        .or(
            () ->
                fittingBySpec.computeIfAbsent(
                    List.of(classOf(claim), claim.getSpec()),
                    key ->
                        unclaimedByClass.get(classOf(claim)).stream()
                            .filter(volume -> misfit(volume, claim).isEmpty())
                            .findFirst()));
  }

  /** For a claim that no volume fits. Empty while one is being provisioned. */
  Optional<Cause> explain(PersistentVolumeClaim claim) {
    String name = classOf(claim);
    String its = "Its claim " + claim.getMetadata().getName();
    String wanted = claim.getSpec().getVolumeName();
    if (!wanted.isEmpty()) {
      cluster.consult(Kinds.PERSISTENT_VOLUME);
      return Optional.of(
          new Cause(
              NO_VOLUME,
              its
                  + " names the volume "
                  + wanted
                  + ", which "
                  + cluster
                      .snapshot()
                      .find(Kinds.PERSISTENT_VOLUME, "", wanted)
                      .flatMap(volume -> misfit(volume, claim))
                      .orElse(absent(Kinds.PERSISTENT_VOLUME))
                  + ".",
              "Provide the PersistentVolume "
                  + wanted
                  + " for this claim, or make the claim again without volumeName."));
    }
    cluster.consult(Kinds.STORAGE_CLASS);
    Optional<StorageClass> storageClass = cluster.snapshot().find(Kinds.STORAGE_CLASS, "", name);
    if (storageClass.isEmpty()
        && !byClass.containsKey(name)
        && (!name.isEmpty() || !claim.getSpec().hasStorageClassName())) {
      return withoutClass(claim, its, name);
    }
    String provisioner =
        storageClass
            .map(StorageClass::getProvisioner)
            .filter(each -> !each.equals("kubernetes.io/no-provisioner"))
            .orElse("");
    if (!provisioner.isEmpty()) {
      return provisioning(claim, its, storageClass.orElseThrow());
    }
    cluster.consult(Kinds.PERSISTENT_VOLUME);
    String shape =
        size(claim).getString()
            + ", "
            + String.join(" and ", claim.getSpec().getAccessModesList())
            + (name.isEmpty() ? ", with no class" : ", of the class " + name);
    List<PersistentVolume> candidates =
        unclaimedByClass.containsKey(name) ? unclaimedByClass.get(name) : byClass.get(name);
    return Optional.of(
        new Cause(
            NO_VOLUME,
            its
                + " asks for "
                + shape
                + ". Nothing provisions such volumes, and "
                + (candidates.isEmpty()
                    ? "none is in the input."
                    : "none fits: "
                        + Humanize.some(
                            Lists.transform(
                                candidates,
                                volume ->
                                    volume.getMetadata().getName()
                                        + " "
                                        + misfit(volume, claim).orElse("fits")))
                        + "."),
            "Create a PersistentVolume of at least " + shape + ", for each such claim."));
  }

  private Optional<Cause> withoutClass(PersistentVolumeClaim claim, String its, String name) {
    Collection<StorageClass> classes = cluster.snapshot().all(Kinds.STORAGE_CLASS);
    String others =
        classes.isEmpty()
            ? ""
            : " The classes are "
                + Humanize.some(classes.stream().map(each -> each.getMetadata().getName()).toList())
                + ".";
    if (!name.isEmpty()) {
      return Optional.of(
          new Cause(
              NO_CLASS,
              its
                  + " names the StorageClass "
                  + name
                  + ", which "
                  + absent(Kinds.STORAGE_CLASS)
                  + "."
                  + others,
              "Create the StorageClass "
                  + name
                  + ". Or make the claim again with another class, since a claim's class cannot be changed."));
    }
    String marker = "storageclass.kubernetes.io/is-default-class";
    if (classes.stream()
        .anyMatch(each -> each.getMetadata().getAnnotationsOrDefault(marker, "").equals("true"))) {
      return Optional.empty();
    }
    return Optional.of(
        new Cause(
            NO_CLASS,
            its
                + " for "
                + size(claim).getString()
                + " names no StorageClass, and none is the default."
                + others,
            "Annotate a StorageClass with "
                + marker
                + "=true, or set the claim's storageClassName."));
  }

  private Optional<Cause> provisioning(
      PersistentVolumeClaim claim, String its, StorageClass storageClass) {
    Optional<Event> failure =
        cluster.warning(
            Ref.of(Kinds.PERSISTENT_VOLUME_CLAIM, claim.getMetadata()),
            claim.getMetadata(),
            "ProvisioningFailed");
    if (failure.isEmpty() && young(claim)) {
      return Optional.empty();
    }
    String name = storageClass.getMetadata().getName();
    if (storageClass.getVolumeBindingMode().equals("WaitForFirstConsumer")
        && storageClass.getAllowedTopologiesCount() > 0
        && failure.isEmpty()) {
      String allowed =
          storageClass.getAllowedTopologiesList().stream()
              .flatMap(term -> term.getMatchLabelExpressionsList().stream())
              .map(each -> each.getKey() + "=" + String.join("|", each.getValuesList()))
              .collect(joining(", "));
      return Optional.of(
          new Cause(
              Storage.ZONE,
              its
                  + " is of the StorageClass "
                  + name
                  + ", which provisions only where "
                  + allowed
                  + ", and no node there takes the pod.",
              "Provide a node with room and "
                  + allowed
                  + ", or use a class with other allowedTopologies."));
    }
    return Optional.of(
        new Cause(
            NO_VOLUME,
            its
                + " has waited "
                + Humanize.age(cluster.since(IndexedSnapshot.createdAt(claim)))
                + " for "
                + storageClass.getProvisioner()
                + ", the provisioner of the StorageClass "
                + name
                + "."
                + failure.map(event -> " " + IndexedSnapshot.quote(event)).orElse(""),
            "Check that the provisioner "
                + storageClass.getProvisioner()
                + " is installed and running, and read its log."));
  }

  private String absent(Kind<?> kind) {
    return cluster.snapshot().has(kind) ? "does not exist" : "is not in the input";
  }

  private static Optional<String> misfit(PersistentVolume volume, PersistentVolumeClaim claim) {
    PersistentVolumeSpec has = volume.getSpec();
    Quantity capacity = has.getCapacityOrDefault("storage", Quantities.ZERO);
    if (!openTo(volume, claim)) {
      return Optional.of(
          (volume.getStatus().getPhase().equals("Released")
                  ? "is Released, and still has the claimRef "
                  : "belongs to the claim ")
              + ObjectMetas.key(has.getClaimRef().getNamespace(), has.getClaimRef().getName()));
    }
    if (Quantities.compare(capacity, size(claim)) < 0) {
      return Optional.of("has only " + capacity.getString());
    }
    if (!has.getAccessModesList().containsAll(claim.getSpec().getAccessModesList())) {
      return Optional.of("is only " + String.join(" and ", has.getAccessModesList()));
    }
    if (has.getVolumeMode().equals("Block") != claim.getSpec().getVolumeMode().equals("Block")) {
      return Optional.of("has another volumeMode");
    }
    return Selector.of(claim.getSpec().getSelector()).matches(volume.getMetadata().getLabelsMap())
        ? Optional.empty()
        : Optional.of("lacks the labels that the claim selects");
  }

  private static Quantity size(PersistentVolumeClaim claim) {
    return claim.getSpec().getResources().getRequestsOrDefault("storage", Quantities.ZERO);
  }

  private static String classOf(PersistentVolumeClaim claim) {
    return claim
        .getMetadata()
        .getAnnotationsOrDefault(CLASS_ANNOTATION, claim.getSpec().getStorageClassName());
  }
}
