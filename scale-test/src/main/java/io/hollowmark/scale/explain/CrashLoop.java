package io.hollowmark.scale.explain;

import io.hollowmark.k8s.core.v1.ContainerState;
import io.hollowmark.k8s.core.v1.ContainerStateTerminated;
import io.hollowmark.k8s.core.v1.ContainerStatus;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.time.Times;
import io.hollowmark.scale.workload.Words;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;

/** A container keeps exiting. It may be caught waiting, running or just ended. */
record CrashLoop(Workload workload) implements PodRule {
  private static final Set<String> REASONS =
      Set.of("CrashLoopBackOff", "RunContainerError", "CreateContainerError", "PostStartHookError");

  @Override
  public Optional<Blame> blame(Pod pod) {
    // A Job may outlive some failed pods; they matter once it has failed or has nothing else
    // running.
    boolean litter =
        Pods.finished(pod)
            && !workload.ref().is(Kinds.POD)
            && !(workload.ref().is(Kinds.JOB)
                && (!workload.rollout().failure().isEmpty() || workload.rollout().updated() == 0));
    return litter
        ? Optional.empty()
        : Containers.statuses(pod)
            .filter(CrashLoop::crashing)
            .findFirst()
            .map(
                status -> {
                  ContainerStateTerminated exit =
                      status.getState().hasTerminated()
                          ? status.getState().getTerminated()
                          : status.getLastState().getTerminated();
                  String how =
                      exit.equals(ContainerStateTerminated.getDefaultInstance())
                          ? "cannot be started: " + status.getState().getWaiting().getMessage()
                          : "exited with code "
                              + exit.getExitCode()
                              + " ("
                              + exit.getReason()
                              + ")";
                  boolean killed =
                      exit.getExitCode() > 128 && Containers.spec(pod, status).hasLivenessProbe();
                  return new Blame(
                      "crash-loop",
                      status.getName() + exit.getExitCode(),
                      "",
                      "has a container, "
                          + status.getName()
                          + ", that "
                          + how
                          + " after "
                          + Words.count(status.getRestartCount(), "restart")
                          + "."
                          + (status.getState().hasWaiting()
                              ? " It is in " + status.getState().getWaiting().getReason() + "."
                              : "")
                          + (workload.rollout().failure().isEmpty()
                              ? ""
                              : " The Job has failed: " + workload.rollout().failure()),
                      (exit.getReason().equals("OOMKilled")
                              ? "Raise its memory limit. "
                              : killed ? "Its liveness probe may be killing it. " : "")
                          + "Read its last log, or roll back: kubectl logs "
                          + (status.getRestartCount() > 0 ? "--previous " : "")
                          + "-n "
                          + pod.getMetadata().getNamespace()
                          + " "
                          + pod.getMetadata().getName()
                          + " -c "
                          + status.getName());
                });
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
    // One restart after a long life is no loop.
    return REASONS.contains(state.getWaiting().getReason())
        || (!status.getReady() && status.getLastState().hasTerminated() && down.toMinutes() < 10);
  }
}
