package io.hollowmark.controllers.job;

import static com.google.common.collect.ImmutableSet.toImmutableSet;

import com.google.common.collect.Sets;
import io.hollowmark.k8s.batch.v1.Job;
import io.hollowmark.k8s.batch.v1.JobStatus;
import io.hollowmark.k8s.batch.v1.UncountedTerminatedPods;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.Pods;
import java.util.BitSet;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Counts each ended pod exactly once, across restarts. A pod is first named in the status as
 * uncounted, then loses its finalizer, and only then moves into a count.
 *
 * @param release the pods whose end the status records
 * @param fatal why the failure policy ends the Job
 */
record FinishedPods(
    List<Pod> release, BitSet completed, int succeeded, int failed, Optional<String> fatal) {
  /** Brings the counts of the status up to date. */
  static FinishedPods count(Job job, Collection<Pod> pods, JobStatus.Builder status) {
    Set<String> tracked =
        pods.stream()
            .filter(JobPods::tracked)
            .map(pod -> pod.getMetadata().getUid())
            .collect(toImmutableSet());
    Set<String> successes =
        new LinkedHashSet<>(status.getUncountedTerminatedPods().getSucceededList());
    Set<String> failures = new LinkedHashSet<>(status.getUncountedTerminatedPods().getFailedList());
    status
        .setSucceeded(status.getSucceeded() + Sets.difference(successes, tracked).size())
        .setFailed(status.getFailed() + Sets.difference(failures, tracked).size());
    successes.retainAll(tracked);
    failures.retainAll(tracked);
    BitSet completed = CompletionIndexes.parse(status.getCompletedIndexes());
    List<Pod> ended =
        pods.stream()
            .filter(
                pod ->
                    JobPods.tracked(pod)
                        && (Pods.finished(pod) || (Pods.terminating(pod) && !awaitsEnd(job))))
            .toList();
    for (Pod pod : ended) {
      String uid = pod.getMetadata().getUid();
      if (!JobPods.succeeded(pod) || failures.contains(uid)) {
        if (!PodFailurePolicyRules.ignores(job, pod)) {
          failures.add(uid);
        }
      } else if (!JobPods.indexed(job)) {
        successes.add(uid);
      } else if (JobPods.index(pod) >= 0 && JobPods.index(pod) < job.getSpec().getCompletions()) {
        completed.set(JobPods.index(pod));
      }
    }
    if (JobPods.indexed(job)) {
      status
          .setCompletedIndexes(CompletionIndexes.format(completed))
          .setSucceeded(completed.cardinality());
    }
    status.setUncountedTerminatedPods(
        UncountedTerminatedPods.newBuilder().addAllSucceeded(successes).addAllFailed(failures));
    return new FinishedPods(
        ended,
        completed,
        status.getSucceeded() + successes.size(),
        status.getFailed() + failures.size(),
        ended.stream()
            .filter(pod -> !JobPods.succeeded(pod))
            .flatMap(pod -> PodFailurePolicyRules.failsJob(job, pod).stream())
            .findFirst());
  }

  /** Whether a deleted pod holds its place until it has ended. */
  static boolean awaitsEnd(Job job) {
    return job.getSpec().hasPodFailurePolicy()
        || job.getSpec().getPodReplacementPolicy().equals("Failed");
  }
}
