package io.hollowmark.node.scripted;

import com.google.common.collect.Iterables;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.k8s.core.v1.ProjectedVolumeSource;
import io.hollowmark.k8s.meta.v1.DeleteOptions;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.time.Times;
import java.time.Instant;
import java.util.Optional;

/** What an API server does to pods that it does not do to other objects. */
final class PodRules {
  private PodRules() {}

  static Pod admitted(Pod given) {
    Pod.Builder pod = given.toBuilder();
    pod.getMetadataBuilder().setGeneration(1);
    pod.getStatusBuilder()
        .setPhase(
            given.getStatus().getPhase().isEmpty() ? "Pending" : given.getStatus().getPhase());
    PodSpec.Builder spec = pod.getSpecBuilder().setServiceAccountName("default");
    spec.setRestartPolicy(spec.getRestartPolicy().isEmpty() ? "Always" : spec.getRestartPolicy());
    spec.setTerminationGracePeriodSeconds(
        spec.hasTerminationGracePeriodSeconds() ? spec.getTerminationGracePeriodSeconds() : 30);
    if (!spec.hasAutomountServiceAccountToken() || spec.getAutomountServiceAccountToken()) {
      ProjectedVolumeSource.Builder access =
          spec.addVolumesBuilder()
              .setName("kube-api-access-x7x7x")
              .getVolumeSourceBuilder()
              .getProjectedBuilder();
      access.addSourcesBuilder().getServiceAccountTokenBuilder().setExpirationSeconds(3607);
      access
          .addSourcesBuilder()
          .getConfigMapBuilder()
          .getLocalObjectReferenceBuilder()
          .setName("kube-root-ca.crt");
      Iterables.concat(spec.getInitContainersBuilderList(), spec.getContainersBuilderList())
          .forEach(
              container ->
                  container
                      .addVolumeMountsBuilder()
                      .setName("kube-api-access-x7x7x")
                      .setReadOnly(true)
                      .setMountPath("/var/run/secrets/kubernetes.io/serviceaccount"));
    }
    return pod.build();
  }

  static Pod edited(Pod old, Pod edited) {
    return edited.getSpec().equals(old.getSpec())
        ? edited
        : ObjectMetas.edit(
            edited, metadata -> metadata.setGeneration(metadata.getGeneration() + 1));
  }

  static Pod bound(Pod pod, String node, Instant now) {
    Pod.Builder bound = with(pod, "PodScheduled", now).toBuilder();
    bound.getSpecBuilder().setNodeName(node);
    return bound.build();
  }

  static Pod with(Pod pod, String condition, Instant now) {
    Pod.Builder changed = pod.toBuilder();
    changed
        .getStatusBuilder()
        .addConditionsBuilder()
        .setType(condition)
        .setStatus("True")
        .setLastTransitionTime(Times.of(now));
    return changed.build();
  }

  /** The pod as it waits for its node, or empty if it goes at once. */
  static Optional<Pod> deleted(Pod pod, DeleteOptions options, Instant now) {
    long grace =
        options.hasGracePeriodSeconds()
            ? options.getGracePeriodSeconds()
            : pod.getSpec().getTerminationGracePeriodSeconds();
    return grace == 0 || Pods.finished(pod) || pod.getSpec().getNodeName().isEmpty()
        ? Optional.empty()
        : Optional.of(
            ObjectMetas.edit(
                pod,
                metadata ->
                    metadata
                        .setDeletionGracePeriodSeconds(grace)
                        .setDeletionTimestamp(Times.of(now.plusSeconds(grace)))
                        .setGeneration(
                            metadata.getGeneration() + (Pods.terminating(pod) ? 0 : 1))));
  }
}
