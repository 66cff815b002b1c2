package io.hollowmark.scheduler.builtin;

import io.hollowmark.k8s.core.v1.Volume;
import io.hollowmark.k8s.core.v1.VolumeSource;
import io.hollowmark.scheduler.plugin.PodView;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** The disks that a pod names in its own spec, and that two pods of one node cannot share. */
final class InlineDisks {
  private InlineDisks() {}

  static List<VolumeSource> of(PodView pod) {
    List<VolumeSource> disks = new ArrayList<>(0);
    for (Volume volume : pod.spec().getVolumesList()) {
      VolumeSource source = volume.getVolumeSource();
      if (source.hasGcePersistentDisk()
          || source.hasAwsElasticBlockStore()
          || source.hasIscsi()
          || source.hasRbd()) {
        disks.add(source);
      }
    }
    return disks;
  }

  static boolean conflict(List<VolumeSource> wanted, PodView other) {
    return of(other).stream()
        .anyMatch(held -> wanted.stream().anyMatch(disk -> conflict(disk, held)));
  }

  /** Readers can share a disk, unless it is an EBS volume. */
  private static boolean conflict(VolumeSource one, VolumeSource other) {
    if (one.hasAwsElasticBlockStore() && other.hasAwsElasticBlockStore()) {
      return one.getAwsElasticBlockStore()
          .getVolumeID()
          .equals(other.getAwsElasticBlockStore().getVolumeID());
    }
    return !(readOnly(one) && readOnly(other)) && sameDisk(one, other);
  }

  private static boolean readOnly(VolumeSource disk) {
    return disk.getGcePersistentDisk().getReadOnly()
        || disk.getIscsi().getReadOnly()
        || disk.getRbd().getReadOnly();
  }

  private static boolean sameDisk(VolumeSource one, VolumeSource other) {
    if (one.hasGcePersistentDisk() && other.hasGcePersistentDisk()) {
      return one.getGcePersistentDisk()
          .getPdName()
          .equals(other.getGcePersistentDisk().getPdName());
    }
    if (one.hasIscsi() && other.hasIscsi()) {
      return one.getIscsi().getIqn().equals(other.getIscsi().getIqn());
    }
    return !Collections.disjoint(one.getRbd().getMonitorsList(), other.getRbd().getMonitorsList())
        && one.getRbd().getPool().equals(other.getRbd().getPool())
        && one.getRbd().getImage().equals(other.getRbd().getImage());
  }
}
