package io.hollowmark.controllers.job;

import com.google.common.primitives.Ints;
import io.hollowmark.k8s.batch.v1.Job;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.ObjectMetas;
import java.time.Instant;
import java.util.BitSet;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.BinaryOperator;

/**
 * The failures of a Job with {@code backoffLimitPerIndex}. Each pod carries the number of failures
 * before it, so the last failed pod of an index keeps its finalizer until its replacement exists.
 *
 * @param failed the indexes that will not be tried again
 * @param awaitingReplacement by index
 */
record IndexFailures(BitSet failed, Map<Integer, Pod> awaitingReplacement) {
  private static final String COUNT = "batch.kubernetes.io/job-index-failure-count";
  private static final String IGNORED = "batch.kubernetes.io/job-index-ignored-failure-count";

  static IndexFailures of(Job job, Collection<Pod> pods) {
    Map<Integer, Pod> last = new LinkedHashMap<>();
    if (!job.getSpec().hasBackoffLimitPerIndex()) {
      return new IndexFailures(new BitSet(0), last);
    }
    BitSet failed = CompletionIndexes.parse(job.getStatus().getFailedIndexes());
    BitSet completed = CompletionIndexes.parse(job.getStatus().getCompletedIndexes());
    Set<Integer> running = new LinkedHashSet<>();
    for (Pod pod : pods) {
      int index = JobPods.index(pod);
      if (!JobPods.tracked(pod) || index < 0 || index >= job.getSpec().getCompletions()) {
        continue;
      }
      if (JobPods.succeeded(pod)) {
        completed.set(index);
      } else if (!FinishedPods.ended(job, pod)) {
        running.add(index);
      } else if (PodFailurePolicyRules.failsIndex(job, pod)
          || (!PodFailurePolicyRules.ignores(job, pod)
              && count(pod, COUNT) >= job.getSpec().getBackoffLimitPerIndex())) {
        failed.set(index);
      } else {
        last.merge(
            index, pod, BinaryOperator.maxBy(Comparator.comparingInt(IndexFailures::attempts)));
      }
    }
    failed.andNot(completed);
    last.keySet()
        .removeIf(index -> failed.get(index) || completed.get(index) || running.contains(index));
    return new IndexFailures(failed, last);
  }

  boolean holds(Pod pod) {
    return !awaitingReplacement.isEmpty()
        && pod.equals(awaitingReplacement.get(JobPods.index(pod)));
  }

  /** When the back-off of an index ends, if it has not yet. */
  Optional<Instant> retryAt(int index, Instant now) {
    return Optional.ofNullable(awaitingReplacement.get(index))
        .flatMap(pod -> new PodFailureBackoff(attempts(pod), JobPods.endedAt(pod)).until())
        .filter(now::isBefore);
  }

  /** Hands the counts of an index on to its next pod. */
  Pod withCounts(Job job, Pod next) {
    if (!job.getSpec().hasBackoffLimitPerIndex()) {
      return next;
    }
    Pod last = awaitingReplacement.get(JobPods.index(next));
    int ignored =
        last == null
            ? 0
            : count(last, IGNORED) + (PodFailurePolicyRules.ignores(job, last) ? 1 : 0);
    int counted = last == null ? 0 : attempts(last) - ignored;
    return ObjectMetas.edit(
        next,
        metadata -> {
          metadata.putAnnotations(COUNT, Integer.toString(counted));
          if (ignored > 0) {
            metadata.putAnnotations(IGNORED, Integer.toString(ignored));
          }
        });
  }

  /** Of the pod's index, this pod included. */
  private static int attempts(Pod pod) {
    return count(pod, COUNT) + count(pod, IGNORED) + 1;
  }

  private static int count(Pod pod, String annotation) {
    return Math.max(
        0,
        Objects.requireNonNullElse(
            Ints.tryParse(pod.getMetadata().getAnnotationsOrDefault(annotation, "")), 0));
  }
}
