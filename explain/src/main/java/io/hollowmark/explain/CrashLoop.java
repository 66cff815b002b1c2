package io.hollowmark.explain;

import com.google.common.collect.ImmutableSet;
import io.hollowmark.explain.workload.Humanize;
import io.hollowmark.k8s.core.v1.Container;
import io.hollowmark.k8s.core.v1.ContainerState;
import io.hollowmark.k8s.core.v1.ContainerStateTerminated;
import io.hollowmark.k8s.core.v1.ContainerStatus;
import io.hollowmark.k8s.core.v1.Event;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.placement.Amounts;
import io.hollowmark.kube.time.Times;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;

/** A container keeps exiting. It may be caught waiting, running or just ended. */
record CrashLoop(Workload workload, IndexedSnapshot cluster) implements PodRule {
  static final String CAUSE = "crash-loop";
  private static final Set<String> REASONS =
      ImmutableSet.of(
          "CrashLoopBackOff", "RunContainerError", "CreateContainerError", "PostStartHookError");

  @Override
  public Optional<PodProblem> check(Pod pod) {
    // A Job may outlive some failed pods; they matter once it has failed or has nothing else
    // running.
    boolean replaced =
        Pods.finished(pod)
            && !workload.ref().is(Kinds.POD)
            && !(workload.ref().is(Kinds.JOB)
                && (!workload.rollout().failure().isEmpty() || workload.rollout().updated() == 0));
    return replaced
        ? Optional.empty()
        : Containers.statuses(pod)
            .filter(CrashLoop::crashing)
            .findFirst()
            .map(status -> describe(pod, status));
  }

  private PodProblem describe(Pod pod, ContainerStatus status) {
    ContainerStateTerminated exit =
        status.getState().hasTerminated()
            ? status.getState().getTerminated()
            : status.getLastState().getTerminated();
    boolean ran = !exit.equals(ContainerStateTerminated.getDefaultInstance());
    Container container = Containers.spec(pod, status);
    Optional<Event> probe =
        cluster
            .warnings(pod, "Unhealthy")
            .filter(
                event ->
                    (container.hasLivenessProbe() && event.getMessage().startsWith("Liveness"))
                        || (container.hasStartupProbe()
                            && event.getMessage().startsWith("Startup")))
            .filter(event -> exit.getExitCode() == 0 || exit.getExitCode() > 128)
            .findFirst();
    String evidence =
        "has a container, "
            + status.getName()
            + ", that "
            + (ran
                ? "exited with code " + exit.getExitCode() + " (" + exit.getReason() + ")"
                : "cannot be started: " + status.getState().getWaiting().getMessage())
            + " after "
            + Humanize.count(status.getRestartCount(), "restart")
            + "."
            + (status.getState().hasWaiting()
                ? " It is in " + status.getState().getWaiting().getReason() + "."
                : "")
            + (neverStarted(exit) ? " " + exit.getMessage() : "")
            + (workload.rollout().failure().isEmpty()
                ? ""
                : " The Job has failed: " + workload.rollout().failure())
            + probe.map(event -> "\n" + IndexedSnapshot.quote(event)).orElse("");
    String readLog =
        "Read its last log with kubectl logs %s-n %s %s -c %s"
            .formatted(
                status.getState().hasRunning()
                        || (status.getState().hasWaiting() && status.getRestartCount() > 0)
                    ? "--previous "
                    : "",
                pod.getMetadata().getNamespace(),
                pod.getMetadata().getName(),
                status.getName());
    return new PodProblem(
        CAUSE,
        status.getName() + exit.getExitCode(),
        "",
        evidence,
        !ran
            ? ""
            : neverStarted(exit)
                ? "Check its command and its mounts against the image."
                : remedy(container, exit, probe.isPresent()) + readLog);
  }

  /** The runtime could not run its process, so there is no log. */
  private static boolean neverStarted(ContainerStateTerminated exit) {
    return exit.getReason().equals("StartError") || exit.getReason().equals("ContainerCannotRun");
  }

  private static String remedy(
      Container container, ContainerStateTerminated exit, boolean failedProbe) {
    if (exit.getReason().equals("OOMKilled")) {
      return container.getResources().containsLimits(Amounts.MEMORY)
          ? "Raise its memory limit. "
          : "It has no memory limit of its own: give it, or its pod, more memory to request. ";
    }
    if (failedProbe) {
      return "Check the probe that fails, since the kubelet kills a container for that. ";
    }
    return exit.getExitCode() == 0
        ? "Its command ends, and the pod's restartPolicy starts it again: keep it running, or use a Job. "
        : "";
  }

  private static boolean crashing(ContainerStatus status) {
    ContainerState state = status.getState();
    if (state.hasTerminated()) {
      return state.getTerminated().getExitCode() != 0
          || (status.getRestartCount() > 0 && !status.getReady());
    }
    Duration down =
        Duration.between(
            Times.instant(status.getLastState().getTerminated().getStartedAt()),
            Times.instant(status.getLastState().getTerminated().getFinishedAt()));
    // A container that ran for ten minutes before it exited is not in a loop.
    return REASONS.contains(state.getWaiting().getReason())
        || (!status.getReady() && status.getLastState().hasTerminated() && down.toMinutes() < 10);
  }
}
