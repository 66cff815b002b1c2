package io.hollowmark.explain;

import static java.util.Comparator.comparingLong;

import com.google.common.primitives.Longs;
import io.hollowmark.k8s.apps.v1.ControllerRevision;
import io.hollowmark.k8s.apps.v1.DaemonSet;
import io.hollowmark.k8s.apps.v1.ReplicaSet;
import io.hollowmark.k8s.apps.v1.StatefulSet;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.placement.DaemonPlacement;
import java.util.Objects;
import java.util.Optional;

/** Tells the pods of a workload's present template from those of earlier ones. */
final class PodRevisions {
  private static final String HASH_LABEL = "controller-revision-hash";

  private final Workload workload;
  private final String label;
  private final Optional<String> latest;

  PodRevisions(Workload workload, IndexedSnapshot cluster) {
    this.workload = workload;
    label = workload.ref().is(Kinds.DEPLOYMENT) ? "pod-template-hash" : HASH_LABEL;
    latest = latest(cluster).filter(hash -> !hash.isEmpty());
  }

  /** Whether the snapshot shows which revision is the present one. */
  boolean known() {
    return latest.isPresent();
  }

  boolean outdated(Pod pod) {
    return !hashOf(pod).isEmpty() && latest.filter(hash -> !hash.equals(hashOf(pod))).isPresent();
  }

  boolean updated(Pod pod) {
    return latest.filter(hashOf(pod)::equals).isPresent();
  }

  String hashOf(Pod pod) {
    return pod.getMetadata().getLabelsOrDefault(label, "");
  }

  private Optional<String> latest(IndexedSnapshot cluster) {
    if (workload.object() instanceof StatefulSet set) {
      return Optional.of(set.getStatus().getUpdateRevision());
    }
    if (workload.object() instanceof DaemonSet set) {
      String generation =
          set.getMetadata().getAnnotationsOrDefault(DaemonPlacement.GENERATION_ANNOTATION, "");
      return cluster.controllerRevisions(workload.ref()).stream()
          .max(comparingLong(ControllerRevision::getRevision))
          .map(revision -> revision.getMetadata().getLabelsOrDefault(HASH_LABEL, ""))
          .or(
              () ->
                  workload.pods().stream()
                      .filter(
                          pod ->
                              generation.equals(
                                  pod.getMetadata()
                                      .getLabelsMap()
                                      .get(DaemonPlacement.GENERATION_LABEL)))
                      .findFirst()
                      .map(this::hashOf));
    }
    return cluster.replicaSets(workload.ref()).stream()
        .map(ReplicaSet::getMetadata)
        .filter(set -> revisionNumber(set) > 0)
        .max(comparingLong(PodRevisions::revisionNumber))
        .map(set -> set.getLabelsOrDefault(label, ""));
  }

  private static long revisionNumber(ObjectMeta replicaSet) {
    return Objects.requireNonNullElse(
        Longs.tryParse(replicaSet.getAnnotationsOrDefault("deployment.kubernetes.io/revision", "")),
        0L);
  }
}
