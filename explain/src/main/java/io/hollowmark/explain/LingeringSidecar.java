package io.hollowmark.explain;

import static java.util.stream.Collectors.joining;

import io.hollowmark.explain.workload.Humanize;
import io.hollowmark.k8s.core.v1.ContainerStatus;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.time.Times;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** A Job's pod has done its work, but a helper container keeps it running. */
record LingeringSidecar(Workload workload, IndexedSnapshot cluster) implements PodRule {
  /** An injector may put its container first, where otherwise the main one is. */
  private static final Pattern HELPER = Pattern.compile("proxy|sidecar|envoy|agent");

  @Override
  public Optional<PodProblem> check(Pod pod) {
    if (!workload.ref().is(Kinds.JOB)
        || Pods.finished(pod)
        || pod.getSpec().getContainersCount() < 2) {
      return Optional.empty();
    }
    List<ContainerStatus> all = pod.getStatus().getContainerStatusesList();
    List<String> running =
        all.stream()
            .filter(each -> each.getState().hasRunning())
            .map(ContainerStatus::getName)
            .toList();
    List<ContainerStatus> done =
        all.stream()
            .filter(
                each ->
                    each.getState().hasTerminated()
                        && each.getState().getTerminated().getExitCode() == 0)
            .toList();
    if (running.isEmpty() || done.isEmpty() || running.size() + done.size() < all.size()) {
      return Optional.empty();
    }
    Instant ended =
        done.stream()
            .map(each -> Times.instant(each.getState().getTerminated().getFinishedAt()))
            .max(Comparator.naturalOrder())
            .orElseThrow();
    String first = pod.getSpec().getContainers(0).getName();
    if (!cluster.overdue(ended) || (running.contains(first) && !HELPER.matcher(first).find())) {
      return Optional.of(PodProblem.PASSING);
    }
    String helpers = String.join(", ", running);
    return Optional.of(
        new PodProblem(
            "sidecar-running",
            helpers,
            "",
            "does not end: "
                + done.stream().map(ContainerStatus::getName).collect(joining(", "))
                + " exited with 0 "
                + Humanize.age(cluster.since(ended))
                + " ago, but "
                + helpers
                + " still runs.",
            "Move "
                + helpers
                + " to initContainers with restartPolicy: Always, so that the kubelet stops it when the work is done. A Job's template cannot be changed, so delete this Job and make it again."));
  }
}
