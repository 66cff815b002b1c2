package io.hollowmark.explain;

import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.placement.DaemonPlacement;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Looks for a root beneath the scheduler's refusal, once for all pods that were refused alike. */
final class SchedulingRoots implements PodRule {
  private final Workload workload;
  private final IndexedSnapshot cluster;
  private final PodRevisions revisions;
  private final Map<List<String>, Optional<Cause>> known = new LinkedHashMap<>();
  private final Map<String, Optional<Cause>> preemptors = new LinkedHashMap<>();

  SchedulingRoots(Workload workload, IndexedSnapshot cluster) {
    this.workload = workload;
    this.cluster = cluster;
    revisions = new PodRevisions(workload, cluster);
  }

  @Override
  public Optional<PodProblem> check(Pod pod) {
    if (Unschedulable.refusal(pod).isEmpty() || !pod.getStatus().getNominatedNodeName().isEmpty()) {
      return Optional.empty();
    }
    String node = DaemonPlacement.nodeOf(pod);

    return known
        .computeIfAbsent(
            List.of(node, revisions.hashOf(pod), Unschedulable.reasons(pod)),
            key ->
                preemptors(pod)
                    .or(
                        () ->
                            node.isEmpty()
                                ? SpreadDomains.find(pod, cluster)
                                    .or(() -> Rivals.overlap(pod, workload, cluster))
                                : Optional.empty())
                    .or(() -> NodeLimits.attachLimit(pod, cluster))
                    .or(() -> NodeLimits.podLimit(pod, workload, cluster)))
        .map(cause -> cause.ofUnscheduled(pod, node));
  }

  /**
   * Adds to a problem whose root lies deeper who preempted the pod's predecessors, if anyone did.
   */
  PodProblem withPreemptors(PodProblem problem, Pod pod) {
    return new PodProblem(
        problem.cause(),
        problem.group(),
        problem.node(),
        problem.evidence() + preemptors(pod).map(cause -> "\n" + cause.evidence()).orElse(""),
        problem.advice());
  }

  private Optional<Cause> preemptors(Pod pod) {
    return preemptors.computeIfAbsent(
        Unschedulable.reasons(pod), unused -> Rivals.preemptors(pod, workload, cluster));
  }
}
