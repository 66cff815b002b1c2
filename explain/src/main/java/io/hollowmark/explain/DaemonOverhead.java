package io.hollowmark.explain;

import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.Kinds;
import java.util.Optional;

/** The pod would fit on an empty node, but not beside the daemon pods that every node gets. */
record DaemonOverhead(Workload workload, IndexedSnapshot cluster) implements PodRule {
  static final String CAUSE = "daemon-overhead";

  @Override
  public Optional<PodProblem> check(Pod pod) {
    return workload.ref().is(Kinds.DAEMON_SET) || Unschedulable.refusal(pod).isEmpty()
        ? Optional.empty()
        : cluster
            .daemonShares()
            .shortfall(new PodDemands(workload.ref(), pod))
            .map(
                shortfall ->
                    new PodProblem(
                        CAUSE,
                        shortfall.sum(),
                        "",
                        "fits on no node, not even on a new one.\n" + shortfall.sum(),
                        shortfall.advice()));
  }
}
