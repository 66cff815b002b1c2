package io.hollowmark.controllers.statefulset;

import io.hollowmark.controllers.ownership.ControllerHistory;
import io.hollowmark.controllers.ownership.ControllerRefManager;
import io.hollowmark.controllers.ownership.PodControl;
import io.hollowmark.k8s.apps.v1.StatefulSet;
import io.hollowmark.k8s.core.v1.PersistentVolumeClaim;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.k8s.core.v1.PodTemplateSpec;
import io.hollowmark.k8s.core.v1.Volume;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** The pod and the volume claims that one ordinal of a StatefulSet stands for. */
record StatefulReplica(StatefulSet set, int ordinal) {
  String name() {
    return set.getMetadata().getName() + "-" + ordinal;
  }

  Pod pod(String revision, PodTemplateSpec template) {
    Pod.Builder pod = PodControl.from(Kinds.STATEFUL_SET, set.getMetadata(), template);
    pod.getMetadataBuilder()
        .setName(name())
        .putLabels("statefulset.kubernetes.io/pod-name", name())
        .putLabels("apps.kubernetes.io/pod-index", Integer.toString(ordinal))
        .putLabels(ControllerHistory.HASH_LABEL, revision);
    Set<String> claimed =
        set.getSpec().getVolumeClaimTemplatesList().stream()
            .map(claim -> claim.getMetadata().getName())
            .collect(Collectors.toCollection(LinkedHashSet::new));
    List<Volume> others =
        pod.getSpec().getVolumesList().stream()
            .filter(volume -> !claimed.contains(volume.getName()))
            .toList();
    PodSpec.Builder spec =
        pod.getSpecBuilder()
            .setHostname(name())
            .setSubdomain(set.getSpec().getServiceName())
            .clearVolumes();
    claimed.forEach(
        volume ->
            spec.addVolumesBuilder()
                .setName(volume)
                .getVolumeSourceBuilder()
                .getPersistentVolumeClaimBuilder()
                .setClaimName(volume + "-" + name()));
    spec.addAllVolumes(others);
    return pod.build();
  }

  List<PersistentVolumeClaim> claims() {
    return set.getSpec().getVolumeClaimTemplatesList().stream()
        .map(
            template ->
                ObjectMetas.edit(
                    template.toBuilder().clearStatus().build(),
                    metadata -> {
                      metadata
                          .setName(template.getMetadata().getName() + "-" + name())
                          .setNamespace(set.getMetadata().getNamespace())
                          .putAllLabels(set.getSpec().getSelector().getMatchLabelsMap());
                      if (set.getSpec()
                          .getPersistentVolumeClaimRetentionPolicy()
                          .getWhenDeleted()
                          .equals("Delete")) {
                        metadata.addOwnerReferences(
                            ControllerRefManager.controlledBy(
                                Kinds.STATEFUL_SET, set.getMetadata()));
                      }
                    }))
        .toList();
  }
}
