package io.hollowmark.explain;

import static java.util.stream.Collectors.joining;

import io.hollowmark.explain.workload.Humanize;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodSchedulingGate;
import io.hollowmark.kube.object.Pods;
import java.time.Instant;
import java.util.Optional;

/** No scheduler has looked at the pod. */
record NotScheduled(IndexedSnapshot cluster) implements PodRule {
  static final String CAUSE = "not-scheduled";

  @Override
  public Optional<PodProblem> check(Pod pod) {
    if (!pod.getSpec().getNodeName().isEmpty()
        || Pods.finished(pod)
        || Unschedulable.refusal(pod).isPresent()) {
      return Optional.empty();
    }
    String gates =
        pod.getSpec().getSchedulingGatesList().stream()
            .map(PodSchedulingGate::getName)
            .collect(joining(", "));
    if (!gates.isEmpty()) {
      return Optional.of(
          new PodProblem(
              CAUSE,
              gates,
              "",
              "has the scheduling gates " + gates + ".",
              "Check the controller that is meant to lift these gates, or take them out of the template."));
    }
    String scheduler = pod.getSpec().getSchedulerName();
    Optional<Instant> lastBinding = cluster.lastBindingBy(scheduler);
    boolean unknownScheduler = lastBinding.isEmpty() && !scheduler.equals("default-scheduler");
    // A scheduler that still binds other pods is only behind.
    boolean silent =
        cluster.overdue(IndexedSnapshot.createdAt(pod))
            && lastBinding.map(cluster::overdue).orElse(true);
    return !unknownScheduler && !silent
        ? Optional.empty()
        : Optional.of(
            new PodProblem(
                CAUSE,
                scheduler,
                "",
                "has waited "
                    + Humanize.age(cluster.since(IndexedSnapshot.createdAt(pod)))
                    + " for the scheduler "
                    + scheduler
                    + ", which has neither bound nor refused it, and "
                    + lastBinding
                        .map(
                            time ->
                                "last bound a pod " + Humanize.age(cluster.since(time)) + " ago.")
                        .orElse("has bound no pod at all."),
                unknownScheduler
                    ? "Start a scheduler named " + scheduler + ", or correct schedulerName."
                    : "Check that the scheduler "
                        + scheduler
                        + " is running and holds its Lease."));
  }
}
