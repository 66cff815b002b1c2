package io.hollowmark.controllers.daemonset;

import io.hollowmark.controllers.ownership.ControllerHistory;
import io.hollowmark.controllers.ownership.PodControl;
import io.hollowmark.k8s.apps.v1.DaemonSet;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.IntOrPercent;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.placement.DaemonPlacement;
import io.hollowmark.kube.placement.NodeMatching;
import java.math.RoundingMode;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;

/** One version of a DaemonSet's spec, with what follows from it. */
record DaemonSetRevision(DaemonSet set, String hash, DaemonPlacement placement) {
  static DaemonSetRevision of(DaemonSet set, String hash) {
    return new DaemonSetRevision(set, hash, new DaemonPlacement(set));
  }

  boolean rolls() {
    return set.getSpec().getUpdateStrategy().getType().equals("RollingUpdate");
  }

  boolean surges() {
    return rolls() && maxSurge(1) > 0;
  }

  int maxSurge(int desired) {
    return IntOrPercent.resolve(
        set.getSpec().getUpdateStrategy().getRollingUpdate().getMaxSurge(),
        desired,
        RoundingMode.UP);
  }

  int maxUnavailable(int desired) {
    return Math.max(
        1,
        IntOrPercent.resolve(
            set.getSpec().getUpdateStrategy().getRollingUpdate().getMaxUnavailable(),
            desired,
            RoundingMode.UP));
  }

  boolean updated(Pod pod) {
    Map<String, String> labels = pod.getMetadata().getLabelsMap();
    return hash.equals(labels.get(ControllerHistory.HASH_LABEL))
        || generation().equals(labels.get(DaemonPlacement.GENERATION_LABEL));
  }

  Optional<Instant> availableAt(Pod pod) {
    return Pods.availableAt(pod, set.getSpec().getMinReadySeconds());
  }

  /** The pod for one node, which the scheduler binds by its affinity. */
  Pod podFor(String node) {
    Pod.Builder pod =
        PodControl.from(Kinds.DAEMON_SET, set.getMetadata(), set.getSpec().getTemplate())
            .setSpec(placement.spec());
    pod.getMetadataBuilder()
        .putLabels(ControllerHistory.HASH_LABEL, hash)
        .putLabels(DaemonPlacement.GENERATION_LABEL, generation());
    pod.getSpecBuilder()
        .getAffinityBuilder()
        .getNodeAffinityBuilder()
        .setRequiredDuringSchedulingIgnoredDuringExecution(NodeMatching.only(node));
    return pod.build();
  }

  private String generation() {
    return set.getMetadata().getAnnotationsOrDefault(DaemonPlacement.GENERATION_ANNOTATION, "1");
  }
}
