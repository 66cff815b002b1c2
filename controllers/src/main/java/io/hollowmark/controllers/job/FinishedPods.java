package io.hollowmark.controllers.job;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Sets;
import com.google.common.primitives.Ints;
import io.hollowmark.k8s.batch.v1.Job;
import io.hollowmark.k8s.batch.v1.JobStatus;
import io.hollowmark.k8s.batch.v1.UncountedTerminatedPods;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.Pods;
import java.util.BitSet;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Counts each ended pod exactly once, across restarts. A pod is first named in the status as
 * uncounted, then loses its finalizer, and only then moves into a count.
 *
 * @param release the pods whose end the status records
 * @param fresh those of them that no earlier status records
 * @param more whether others have ended, for a later reconcile to record
 * @param fatal why the failure policy ends the Job
 */
record FinishedPods(
    List<Pod> release,
    List<Pod> fresh,
    boolean more,
    BitSet completed,
    int succeeded,
    int failed,
    Optional<String> fatal,
    IndexFailures indexes) {
  /** Upstream's limit on the pods that one reconcile records. */
  private static final int MAX_UNCOUNTED = 500;

  /**
   * Brings the counts of the status up to date.
   *
   * @param failing whether the Job has failed, which makes failures of the pods that still run
   */
  static FinishedPods count(
      Job job, Collection<Pod> pods, boolean failing, JobStatus.Builder status) {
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
        pods.stream().filter(pod -> JobPods.tracked(pod) && (failing || ended(job, pod))).toList();
    Set<String> recorded = ImmutableSet.copyOf(Sets.union(successes, failures));
    IndexFailures indexes = IndexFailures.of(job, pods);
    if (job.getSpec().hasBackoffLimitPerIndex()) {
      status.setFailedIndexes(CompletionIndexes.format(indexes.failed()));
    }
    boolean replaces = !failing && JobPlan.holds(status, "SuccessCriteriaMet").isEmpty();
    Map<Boolean, List<Pod>> isRecorded =
        ended.stream()
            .filter(pod -> !(replaces && indexes.holds(pod)))
            .collect(
                Collectors.partitioningBy(pod -> recorded.contains(pod.getMetadata().getUid())));
    List<Pod> unrecorded = requireNonNull(isRecorded.get(false));
    List<Pod> fresh =
        unrecorded.subList(
            0, Ints.constrainToRange(MAX_UNCOUNTED - recorded.size(), 0, unrecorded.size()));
    for (Pod pod : fresh) {
      String uid = pod.getMetadata().getUid();
      if (!JobPods.succeeded(pod)) {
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
    // Those left for later count towards the plan already, or it would replace them.
    List<Pod> later = unrecorded.subList(fresh.size(), unrecorded.size());
    List<Pod> laterSuccesses = later.stream().filter(JobPods::succeeded).toList();
    if (JobPods.indexed(job)) {
      laterSuccesses.stream()
          .mapToInt(JobPods::index)
          .filter(index -> index >= 0 && index < job.getSpec().getCompletions())
          .forEach(completed::set);
    }
    return new FinishedPods(
        Stream.concat(requireNonNull(isRecorded.get(true)).stream(), fresh.stream()).toList(),
        fresh,
        !later.isEmpty(),
        completed,
        JobPods.indexed(job)
            ? completed.cardinality()
            : status.getSucceeded() + successes.size() + laterSuccesses.size(),
        status.getFailed()
            + failures.size()
            + (replaces ? indexes.awaitingReplacement().size() : 0),
        ended.stream()
            .filter(pod -> !JobPods.succeeded(pod))
            .flatMap(pod -> PodFailurePolicyRules.failsJob(job, pod).stream())
            .findFirst(),
        indexes);
  }

  static boolean ended(Job job, Pod pod) {
    return Pods.finished(pod) || (Pods.terminating(pod) && !awaitsEnd(job));
  }

  /** Whether a deleted pod holds its place until it has ended. */
  static boolean awaitsEnd(Job job) {
    return job.getSpec().hasPodFailurePolicy()
        || job.getSpec().getPodReplacementPolicy().equals("Failed");
  }
}
