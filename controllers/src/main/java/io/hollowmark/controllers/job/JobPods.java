package io.hollowmark.controllers.job;

import com.google.common.collect.Iterables;
import com.google.common.primitives.Ints;
import io.hollowmark.controllers.ownership.PodControl;
import io.hollowmark.k8s.batch.v1.Job;
import io.hollowmark.k8s.core.v1.Container;
import io.hollowmark.k8s.core.v1.ContainerStatus;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.k8s.meta.v1.OwnerReference;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.time.Times;
import java.time.Instant;
import java.util.Comparator;
import java.util.Objects;
import java.util.stream.Stream;

/** Makes a Job's pods, and reads what they say. */
final class JobPods {
  /** Keeps a pod until its end is counted. */
  static final String FINALIZER = "batch.kubernetes.io/job-tracking";

  private static final String INDEX = "batch.kubernetes.io/job-completion-index";

  private JobPods() {}

  static boolean indexed(Job job) {
    return job.getSpec().getCompletionMode().equals("Indexed");
  }

  static boolean tracked(Pod pod) {
    return pod.getMetadata().getFinalizersList().contains(FINALIZER);
  }

  /** Empty unless a Job controls the pod. */
  static String jobUid(Pod pod) {
    return ObjectMetas.controller(pod.getMetadata())
        .filter(owner -> owner.getKind().equals("Job"))
        .map(OwnerReference::getUid)
        .orElse("");
  }

  static boolean succeeded(Pod pod) {
    return pod.getStatus().getPhase().equals("Succeeded");
  }

  /** -1 for a pod without one. */
  static int index(Pod pod) {
    return Objects.requireNonNullElse(
        Ints.tryParse(pod.getMetadata().getAnnotationsOrDefault(INDEX, "")), -1);
  }

  /**
   * @param index ignored unless the Job is indexed
   */
  static Pod create(Job job, int index) {
    Pod.Builder pod = PodControl.from(Kinds.JOB, job.getMetadata(), job.getSpec().getTemplate());
    pod.getMetadataBuilder().addFinalizers(FINALIZER);
    if (indexed(job)) {
      String host = job.getMetadata().getName() + "-" + index;
      pod.getMetadataBuilder()
          .setGenerateName(host + "-")
          .putAnnotations(INDEX, Integer.toString(index))
          .putLabels(INDEX, Integer.toString(index));
      PodSpec.Builder spec = pod.getSpecBuilder().setHostname(host);
      for (Container.Builder container :
          Iterables.concat(spec.getInitContainersBuilderList(), spec.getContainersBuilderList())) {
        if (container.getEnvList().stream()
            .noneMatch(variable -> variable.getName().equals("JOB_COMPLETION_INDEX"))) {
          container
              .addEnvBuilder()
              .setName("JOB_COMPLETION_INDEX")
              .getValueFromBuilder()
              .getFieldRefBuilder()
              .setFieldPath("metadata.labels['" + INDEX + "']");
        }
      }
    }
    return pod.build();
  }

  static Stream<ContainerStatus> containers(Pod pod) {
    return Stream.concat(
        pod.getStatus().getInitContainerStatusesList().stream(),
        pod.getStatus().getContainerStatusesList().stream());
  }

  static Instant endedAt(Pod pod) {
    ObjectMeta metadata = pod.getMetadata();
    return containers(pod)
        .map(container -> container.getState().getTerminated().getFinishedAt())
        .filter(time -> time.getSeconds() > 0)
        .map(Times::instant)
        .max(Comparator.naturalOrder())
        .or(
            () ->
                Pods.condition(pod, "Ready")
                    .filter(ready -> !Pods.ready(pod))
                    .map(ready -> Times.instant(ready.getLastTransitionTime())))
        .orElse(
            metadata.hasDeletionTimestamp()
                ? Times.instant(metadata.getDeletionTimestamp())
                    .minusSeconds(metadata.getDeletionGracePeriodSeconds())
                : Times.instant(metadata.getCreationTimestamp()));
  }
}
