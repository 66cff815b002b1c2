package io.hollowmark.scheduler.builtin;

import io.hollowmark.k8s.core.v1.PersistentVolume;
import io.hollowmark.k8s.core.v1.PersistentVolumeClaim;
import io.hollowmark.k8s.core.v1.Volume;
import io.hollowmark.k8s.storage.v1.StorageClass;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.placement.VolumeMatching;
import io.hollowmark.scheduler.plugin.Change;
import io.hollowmark.scheduler.plugin.ClusterHandle;
import io.hollowmark.scheduler.plugin.PodView;
import io.hollowmark.scheduler.plugin.Watched;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;

/** The persistent volume claims of pods, and the volumes that they are bound to. */
final class Claims {
  private final Watched<PersistentVolumeClaim> claims;
  private final Watched<PersistentVolume> volumes;
  private final Watched<StorageClass> classes;

  Claims(ClusterHandle cluster) {
    classes = cluster.watch(Kinds.STORAGE_CLASS, Function.identity());
    claims = cluster.watch(Kinds.PERSISTENT_VOLUME_CLAIM, Function.identity());
    volumes = cluster.watch(Kinds.PERSISTENT_VOLUME, Function.identity());
  }

  /** The names of a pod's claims, those of its ephemeral volumes too. */
  static List<String> namedBy(PodView pod) {
    List<String> names = new ArrayList<>(0);
    for (Volume volume : pod.spec().getVolumesList()) {
      if (volume.getVolumeSource().hasPersistentVolumeClaim()) {
        names.add(volume.getVolumeSource().getPersistentVolumeClaim().getClaimName());
      } else if (volume.getVolumeSource().hasEphemeral()) {
        names.add(pod.name() + "-" + volume.getName());
      }
    }
    return names;
  }

  /** Those whose claim has changed, or all when a volume, a class or a node's labels have. */
  static Optional<Predicate<PodView>> helpedBy(Change change) {
    if (change instanceof Change.ObjectChanged claim
        && claim.kind().equals(Kinds.PERSISTENT_VOLUME_CLAIM)) {
      return Optional.of(
          pod -> pod.namespace().equals(claim.namespace()) && namedBy(pod).contains(claim.name()));
    }
    return QueueingHints.about(change, Kinds.PERSISTENT_VOLUME)
            || QueueingHints.about(change, Kinds.STORAGE_CLASS)
            || QueueingHints.topologyChanged(change)
        ? QueueingHints.EVERYBODY
        : QueueingHints.NOBODY;
  }

  Optional<PersistentVolumeClaim> get(PodView pod, String name) {
    return claims.get(pod.namespace(), name);
  }

  /** Those that exist. */
  List<PersistentVolumeClaim> of(PodView pod) {
    List<String> names = namedBy(pod);
    return names.isEmpty()
        ? List.of()
        : names.stream().flatMap(name -> get(pod, name).stream()).toList();
  }

  Collection<PersistentVolume> volumes() {
    return volumes.in("");
  }

  Optional<StorageClass> classOf(PersistentVolumeClaim claim) {
    return classes.get("", VolumeMatching.className(claim));
  }

  boolean waitsForConsumer(PersistentVolumeClaim claim) {
    return claim.getSpec().getVolumeName().isEmpty()
        && classOf(claim).filter(VolumeMatching::waitsForConsumer).isPresent();
  }

  Optional<PersistentVolume> volumeOf(PersistentVolumeClaim claim) {
    return volumes.get("", claim.getSpec().getVolumeName());
  }

  List<PersistentVolume> volumesOf(PodView pod) {
    List<PersistentVolumeClaim> bound = of(pod);
    return bound.isEmpty()
        ? List.of()
        : bound.stream().flatMap(claim -> volumeOf(claim).stream()).toList();
  }
}
