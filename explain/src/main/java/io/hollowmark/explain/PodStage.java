package io.hollowmark.explain;

import com.google.common.collect.Comparators;
import com.google.common.collect.ImmutableMap;
import io.hollowmark.k8s.core.v1.ContainerStatus;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.time.Times;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.Map;
import java.util.Optional;

/** A stage on a pod's way through a rollout, with what shortens it. */
enum PodStage {
  CREATION("creation", "Raise the controllers' rate limit, or allow more time."),
  SCHEDULING("scheduling", "Raise the scheduler's rate limit, or allow more time."),
  STARTING(
      "starting (image pulls, volumes and init containers)",
      "Use smaller images or pull them ahead, look at init containers and volume set-up, or allow more time."),
  READINESS(
      "readiness",
      "Look at how long the containers take to serve and at the probes' delays and periods, or allow more time."),
  MIN_READY("minReadySeconds", "Lower minReadySeconds, or allow more time."),
  RUNNING("running", "Allow the Job more time."),
  STOPPING("stopping old pods", StuckTerminating.GRACE_ADVICE),
  BETWEEN_PODS("the gap between one pod and the next", "");

  /** The phase that a pod is in, and since when. */
  record Current(PodStage phase, Instant since) {}

  private final String description;
  private final String advice;

  PodStage(String description, String advice) {
    this.description = description;
    this.advice = advice;
  }

  String description() {
    return description;
  }

  String advice() {
    return advice;
  }

  /** Empty for a pod that the workload does not wait for. */
  static Optional<Current> current(Pod pod, Workload workload) {
    if (Pods.finished(pod) || (Pods.terminating(pod) && !StuckTerminating.blocks(pod, workload))) {
      return Optional.empty();
    }
    if (Pods.terminating(pod)) {
      return Optional.of(
          new Current(
              STOPPING,
              Times.instant(pod.getMetadata().getDeletionTimestamp())
                  .minusSeconds(pod.getMetadata().getDeletionGracePeriodSeconds())));
    }
    if (pod.getSpec().getNodeName().isEmpty()) {
      return Optional.of(new Current(SCHEDULING, IndexedSnapshot.createdAt(pod)));
    }
    if (Pods.ready(pod)) {
      return IndexedSnapshot.readyAt(pod)
          .filter(ready -> workload.ref().is(Kinds.JOB))
          .map(ready -> new Current(RUNNING, ready));
    }
    return Optional.of(
        pod.getStatus().getPhase().equals("Running")
            ? new Current(READINESS, startedAt(pod))
            : new Current(STARTING, IndexedSnapshot.boundAt(pod)));
  }

  /** When the pod became Ready or, in a Job, succeeded. Empty if it has not. */
  static Optional<Instant> doneAt(Pod pod, Workload workload) {
    if (!workload.ref().is(Kinds.JOB)) {
      return IndexedSnapshot.readyAt(pod).filter(ready -> !Pods.terminating(pod));
    }
    return Containers.statuses(pod)
        .filter(status -> pod.getStatus().getPhase().equals("Succeeded"))
        .map(status -> Times.instant(status.getState().getTerminated().getFinishedAt()))
        .max(Comparator.naturalOrder());
  }

  /** How long each phase took for a pod that is done. */
  static Map<PodStage, Duration> durations(Pod pod, Workload workload) {
    Instant done = doneAt(pod, workload).orElseThrow();
    Instant bound = IndexedSnapshot.boundAt(pod);
    Instant started = pod.getStatus().getContainerStatusesCount() == 0 ? done : startedAt(pod);
    return ImmutableMap.of(
        SCHEDULING,
        between(IndexedSnapshot.createdAt(pod), bound),
        STARTING,
        between(bound, started),
        workload.ref().is(Kinds.JOB) ? RUNNING : READINESS,
        between(started, done));
  }

  /** When its last container started. */
  private static Instant startedAt(Pod pod) {
    return pod.getStatus().getContainerStatusesList().stream()
        .map(ContainerStatus::getState)
        .map(
            state ->
                Times.instant(
                    state.hasTerminated()
                        ? state.getTerminated().getStartedAt()
                        : state.getRunning().getStartedAt()))
        .reduce(IndexedSnapshot.boundAt(pod), Comparators::max);
  }

  private static Duration between(Instant from, Instant to) {
    return Comparators.max(Duration.ZERO, Duration.between(from, to));
  }
}
