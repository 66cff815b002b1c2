package io.hollowmark.apiserver.table;

import static com.google.common.collect.ImmutableSet.toImmutableSet;

import com.google.common.collect.Iterables;
import io.hollowmark.k8s.core.v1.Container;
import io.hollowmark.k8s.core.v1.ContainerState;
import io.hollowmark.k8s.core.v1.ContainerStateTerminated;
import io.hollowmark.k8s.core.v1.ContainerStatus;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodCondition;
import io.hollowmark.k8s.core.v1.PodStatus;
import io.hollowmark.k8s.meta.v1.Time;
import io.hollowmark.kube.object.Pods;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** What the Ready, Status and Restarts columns say of a pod. */
record PodSummary(String ready, String status, int restarts, long lastRestartSecond) {
  static PodSummary of(Pod pod) {
    PodStatus status = pod.getStatus();
    Set<String> sidecars =
        pod.getSpec().getInitContainersList().stream()
            .filter(Pods::sidecar)
            .map(Container::getName)
            .collect(toImmutableSet());
    List<ContainerStatus> inits = status.getInitContainerStatusesList();
    int stuck =
        Iterables.indexOf(
            inits,
            each ->
                !(each.getState().hasTerminated()
                        && each.getState().getTerminated().getExitCode() == 0)
                    && !(sidecars.contains(each.getName()) && each.getStarted()));
    boolean initializing =
        stuck >= 0
            && Pods.condition(pod, "Initialized")
                .filter(condition -> condition.getStatus().equals("True"))
                .isEmpty();
    List<ContainerStatus> reached = stuck < 0 ? inits : inits.subList(0, stuck + 1);
    List<ContainerStatus> counted =
        initializing
            ? reached
            : Stream.concat(
                    reached.stream().filter(each -> sidecars.contains(each.getName())),
                    status.getContainerStatusesList().stream())
                .toList();
    long ready =
        counted.stream()
            .filter(
                each ->
                    each.getReady()
                        && (sidecars.contains(each.getName())
                            ? each.getStarted()
                            : !initializing && each.getState().hasRunning()))
            .count();

    String text =
        Pods.condition(pod, "PodScheduled")
            .map(PodCondition::getReason)
            .filter("SchedulingGated"::equals)
            .orElse(Columns.or(status.getReason(), status.getPhase()));
    if (stuck >= 0) {
      String trouble = trouble(inits.get(stuck).getState());
      text =
          "Init:"
              + (trouble.isEmpty() || trouble.equals("PodInitializing")
                  ? stuck + "/" + pod.getSpec().getInitContainersCount()
                  : trouble);
    }
    if (!initializing) {
      text = ofContainers(pod, text);
    }
    if (Pods.terminating(pod)) {
      text =
          status.getReason().equals("NodeLost")
              ? "Unknown"
              : Pods.finished(pod) ? text : "Terminating";
    }
    return new PodSummary(
        ready + "/" + (pod.getSpec().getContainersCount() + sidecars.size()),
        text,
        counted.stream().mapToInt(ContainerStatus::getRestartCount).sum(),
        counted.stream()
            .mapToLong(each -> each.getLastState().getTerminated().getFinishedAt().getSeconds())
            .max()
            .orElse(0));
  }

  String restarts(Instant now) {
    return restarts
        + (restarts == 0 || lastRestartSecond == 0
            ? ""
            : " ("
                + Columns.since(Time.newBuilder().setSeconds(lastRestartSecond).build(), now)
                + " ago)");
  }

  private static String ofContainers(Pod pod, String otherwise) {
    List<ContainerStatus> containers = pod.getStatus().getContainerStatusesList();
    String first =
        containers.stream()
            .map(each -> trouble(each.getState()))
            .filter(each -> !each.isEmpty())
            .findFirst()
            .orElse(otherwise);
    boolean running =
        containers.stream().anyMatch(each -> each.getReady() && each.getState().hasRunning());
    return first.equals("Completed") && running
        ? (Pods.ready(pod) ? "Running" : "NotReady")
        : first;
  }

  /** Why a container is not running; empty if it is, or does not say. */
  private static String trouble(ContainerState state) {
    ContainerStateTerminated ended = state.getTerminated();
    return !state.hasTerminated()
        ? state.getWaiting().getReason()
        : Columns.or(
            ended.getReason(),
            ended.getSignal() != 0
                ? "Signal:" + ended.getSignal()
                : "ExitCode:" + ended.getExitCode());
  }
}
