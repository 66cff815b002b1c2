package io.hollowmark.explain;

import com.google.common.collect.ImmutableSet;
import com.google.common.primitives.Ints;
import io.hollowmark.k8s.apps.v1.DaemonSet;
import io.hollowmark.k8s.apps.v1.StatefulSet;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.Pods;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/** Adds what a pod's revision implies to the advice of a rule that found fault with its spec. */
final class RevisionAdvice {
  private static final Set<String> CURED_BY_ROLLBACK =
      ImmutableSet.of(CrashLoop.CAUSE, NeverReady.CAUSE);

  private final Workload workload;
  private final PodRevisions revisions;
  private final boolean earlierRevisionWorks;

  RevisionAdvice(Workload workload, IndexedSnapshot cluster) {
    this.workload = workload;
    revisions = new PodRevisions(workload, cluster);
    List<Pod> ready = workload.pods().stream().filter(Pods::ready).toList();
    earlierRevisionWorks =
        ready.stream().anyMatch(revisions::outdated)
            && ready.stream().noneMatch(revisions::updated);
  }

  PodProblem addTo(PodProblem problem, Pod pod) {
    // A pod that is made again has the same claims.
    if (problem.equals(PodProblem.PASSING) || Storage.CAUSES.contains(problem.cause())) {
      return problem;
    }
    if (revisions.outdated(pod) && replacedOnlyByHand(pod)) {
      boolean rolledBack =
          workload.object() instanceof StatefulSet set
              && set.getStatus().getUpdateRevision().equals(set.getStatus().getCurrentRevision());
      return new PodProblem(
          "stale-revision",
          problem.cause() + problem.group() + revisions.hashOf(pod),
          problem.node(),
          problem.evidence()
              + "\n"
              + (rolledBack ? "The rollback is done" : "The template has changed since")
              + ", but this pod is still of the revision "
              + revisions.hashOf(pod)
              + ", and its controller does not replace it.",
          "To have it made again from the present template, delete it: kubectl delete pod -n %s %s. It keeps its PersistentVolumeClaims, and loses the data in its emptyDir volumes."
              .formatted(pod.getMetadata().getNamespace(), pod.getMetadata().getName()));
    }
    if (revisions.updated(pod)
        && earlierRevisionWorks
        && CURED_BY_ROLLBACK.contains(problem.cause())) {
      return new PodProblem(
          problem.cause(),
          problem.group(),
          problem.node(),
          problem.evidence(),
          (problem.advice()
                  + (problem.advice().isEmpty() || problem.advice().endsWith(".") ? "" : ".")
                  + " Pods of an earlier revision are Ready, so you can roll back"
                  + (replacedOnlyByHand(pod)
                      ? ", and then delete this pod, which loses the data in its emptyDir volumes."
                      : "."))
              .strip());
    }
    return problem;
  }

  /**
   * An ordered StatefulSet waits for a pod to be Ready before it updates any, and {@code OnDelete}
   * updates none.
   */
  private boolean replacedOnlyByHand(Pod pod) {
    if (workload.object() instanceof StatefulSet set) {
      String name = pod.getMetadata().getName();
      int ordinal =
          Objects.requireNonNullElse(Ints.tryParse(name.substring(name.lastIndexOf('-') + 1)), 0)
              - set.getSpec().getOrdinals().getStart();
      // Below the partition, a pod is made again from the current revision.
      boolean wouldChange =
          ordinal >= set.getSpec().getUpdateStrategy().getRollingUpdate().getPartition()
              || !revisions.hashOf(pod).equals(set.getStatus().getCurrentRevision());
      return wouldChange
          && (set.getSpec().getUpdateStrategy().getType().equals("OnDelete")
              || !set.getSpec().getPodManagementPolicy().equals("Parallel"));
    }
    return workload.object() instanceof DaemonSet set
        && set.getSpec().getUpdateStrategy().getType().equals("OnDelete");
  }
}
