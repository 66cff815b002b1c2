package io.hollowmark.explain;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.Comparators;
import io.hollowmark.explain.snapshot.Snapshot;
import io.hollowmark.explain.workload.Humanize;
import io.hollowmark.k8s.core.v1.Container;
import io.hollowmark.k8s.core.v1.ContainerStatus;
import io.hollowmark.k8s.core.v1.Event;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodReadinessGate;
import io.hollowmark.k8s.core.v1.Probe;
import io.hollowmark.k8s.meta.v1.Time;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.time.Times;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.Optional;

/** The pod runs, but a probe or a readiness gate keeps it from being Ready. */
final class NeverReady implements PodRule {
  static final String CAUSE = "never-ready";

  private final IndexedSnapshot cluster;
  private final Duration usualStart;

  NeverReady(Workload workload, IndexedSnapshot cluster) {
    this.cluster = cluster;
    usualStart =
        workload.pods().stream()
            .flatMap(
                pod ->
                    IndexedSnapshot.readyAt(pod)
                        .map(
                            ready ->
                                Duration.between(
                                    Times.instant(pod.getStatus().getStartTime()), ready))
                        .stream())
            .min(Comparator.naturalOrder())
            .orElse(Duration.ZERO);
  }

  @Override
  public Optional<PodProblem> check(Pod pod) {
    if (Pods.finished(pod)
        || !overdue(pod, startedAt(pod, pod.getStatus().getStartTime()).plus(usualStart))) {
      return Optional.empty();
    }
    return Containers.statuses(pod)
        .filter(status -> status.getState().hasRunning() && !status.getReady())
        .flatMap(status -> probed(pod, status).stream())
        .findFirst()
        .or(() -> gated(pod));
  }

  private Optional<PodProblem> probed(Pod pod, ContainerStatus status) {
    Container container = Containers.spec(pod, status);
    if (pod.getSpec().getInitContainersList().contains(container) && !Pods.sidecar(container)) {
      return Optional.empty();
    }
    boolean starting = container.hasStartupProbe() && !status.getStarted();
    Probe probe = starting ? container.getStartupProbe() : container.getReadinessProbe();
    Optional<Event> failure = cluster.warning(pod, "Unhealthy");
    long periods =
        starting
            ? probe.getFailureThreshold()
            : failure.isPresent() ? 0 : probe.getSuccessThreshold();
    Instant started = startedAt(pod, status.getState().getRunning().getStartedAt());
    if (!overdue(
        pod,
        started.plusSeconds(probe.getInitialDelaySeconds() + periods * probe.getPeriodSeconds()))) {
      return Optional.empty();
    }
    boolean probed = starting || container.hasReadinessProbe();
    return Optional.of(
        new PodProblem(
            CAUSE,
            container.getName(),
            "",
            "has run for "
                + Humanize.age(since(pod, started))
                + ", but its container "
                + container.getName()
                + (probed
                    ? " does not pass its " + (starting ? "startup" : "readiness") + " probe."
                    : " is not Ready, though it has no readiness probe.")
                + failure.map(event -> "\n" + IndexedSnapshot.quote(event)).orElse(""),
            probed
                ? "Check the probe's "
                    + (probe.getHandler().hasExec()
                        ? "command"
                        : probe.getHandler().hasHttpGet() ? "port and path" : "port")
                    + " against what this version serves and what it depends on."
                : ""));
  }

  /** A node whose clock is slow reports that a pod started before it was made. */
  private static Instant startedAt(Pod pod, Time reported) {
    return Comparators.max(Times.instant(reported), IndexedSnapshot.createdAt(pod));
  }

  /**
   * The kubelet's last Event about the pod is on the same clock as the pod's status, even if that
   * clock is fast.
   */
  private Duration since(Pod pod, Instant time) {
    return Duration.between(
        time,
        cluster
            .warning(pod, "Unhealthy")
            .map(Snapshot::timeOf)
            .filter(cluster.now()::isBefore)
            .orElse(cluster.now()));
  }

  private boolean overdue(Pod pod, Instant due) {
    return since(pod, due).compareTo(cluster.patience()) >= 0;
  }

  private Optional<PodProblem> gated(Pod pod) {
    String gates =
        pod.getSpec().getReadinessGatesList().stream()
            .map(PodReadinessGate::getConditionType)
            .filter(
                type ->
                    Pods.condition(pod, type)
                        .filter(met -> met.getStatus().equals("True"))
                        .isEmpty())
            .collect(joining(", "));
    return Pods.condition(pod, "ContainersReady")
        .filter(
            ready ->
                !gates.isEmpty()
                    && ready.getStatus().equals("True")
                    && cluster.overdue(Times.instant(ready.getLastTransitionTime())))
        .map(
            ready ->
                new PodProblem(
                    CAUSE,
                    gates,
                    "",
                    "has Ready containers, but waits for the readiness gates " + gates + ".",
                    "Check the controller that is meant to set these conditions, or take the gates out of the template."));
  }
}
