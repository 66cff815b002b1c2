package io.hollowmark.controllers.job;

import static com.google.common.collect.ImmutableSet.toImmutableSet;

import io.hollowmark.controllers.ownership.DeletionOrder;
import io.hollowmark.controllers.ownership.ReplicaCounts;
import io.hollowmark.controllers.queue.Conditions;
import io.hollowmark.k8s.batch.v1.Job;
import io.hollowmark.k8s.batch.v1.JobCondition;
import io.hollowmark.k8s.batch.v1.JobSpec;
import io.hollowmark.k8s.batch.v1.JobStatus;
import io.hollowmark.k8s.batch.v1.JobStatusOrBuilder;
import io.hollowmark.k8s.core.v1.ContainerStatus;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.time.Times;
import io.hollowmark.runtime.Backoff;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * What a Job needs next. The status is written first, since it records the pods that are then let
 * go.
 *
 * @param release pods to take the finalizer from; one that has not ended is then never counted
 * @param requeueAt when a deadline or a back-off runs out
 */
record JobPlan(
    JobStatus status,
    List<Pod> release,
    List<Pod> delete,
    List<Integer> create,
    Optional<Instant> requeueAt) {
  private static final int BURST = 500;
  private static final Backoff BACKOFF =
      new Backoff(Duration.ofSeconds(10), Duration.ofMinutes(10), 0);
  private static final String FAILING = "FailureTarget";
  private static final String SUCCEEDING = "SuccessCriteriaMet";

  static Optional<JobCondition> holds(JobStatusOrBuilder status, String... types) {
    return status.getConditionsList().stream()
        .filter(each -> each.getStatus().equals("True") && List.of(types).contains(each.getType()))
        .findFirst();
  }

  static Optional<JobCondition> outcome(JobStatus status) {
    return holds(status, "Complete", "Failed");
  }

  static JobPlan of(Job job, Collection<Pod> pods, Instant now) {
    JobStatus.Builder status = job.getStatus().toBuilder();
    FinishedPods finished = FinishedPods.count(job, pods, status);
    List<Pod> active = pods.stream().filter(ReplicaCounts::active).toList();
    List<Pod> stopping =
        pods.stream().filter(pod -> Pods.terminating(pod) && !Pods.finished(pod)).toList();
    status
        .setActive(active.size())
        .setReady((int) active.stream().filter(Pods::ready).count())
        .setTerminating(stopping.size());
    if (!status.hasStartTime() && !job.getSpec().getSuspend()) {
      status.setStartTime(Times.of(now));
    }
    if (holds(status, FAILING, SUCCEEDING).isEmpty()) {
      updateConditions(job, finished, active, status, now);
    }
    Optional<JobCondition> ending = holds(status, FAILING, SUCCEEDING);
    if (ending.isPresent()) {
      if (active.isEmpty() && stopping.isEmpty() && finished.release().isEmpty()) {
        conclude(ending.get(), status, now);
      }
      return new JobPlan(status.build(), finished.release(), active, List.of(), Optional.empty());
    }
    markSuspension(job, status, now);
    int wanted = wanted(job, finished, active.size());
    List<Pod> surplus =
        active.size() > wanted
            ? DeletionOrder.podsToDelete(active, Math.min(BURST, active.size() - wanted), List.of())
            : List.of();
    List<Pod> holding =
        FinishedPods.awaitsEnd(job)
            ? Stream.concat(active.stream(), stopping.stream()).toList()
            : active;
    Optional<Instant> retry = retryAt(pods).filter(now::isBefore);
    Set<Integer> taken = holding.stream().map(JobPods::index).collect(toImmutableSet());
    List<Integer> create =
        IntStream.range(0, JobPods.indexed(job) ? job.getSpec().getCompletions() : BURST)
            .filter(index -> !finished.completed().get(index) && !taken.contains(index))
            .limit(retry.isPresent() ? 0 : Math.max(0, Math.min(BURST, wanted - holding.size())))
            .boxed()
            .toList();
    return new JobPlan(
        status.build(),
        Stream.concat(finished.release().stream(), surplus.stream().filter(JobPods::tracked))
            .toList(),
        surplus,
        create,
        Stream.concat(retry.stream(), deadline(job, status).stream())
            .min(Comparator.naturalOrder()));
  }

  private static void updateConditions(
      Job job, FinishedPods finished, List<Pod> active, JobStatus.Builder status, Instant now) {
    JobSpec spec = job.getSpec();
    int restarts =
        spec.getTemplate().getSpec().getRestartPolicy().equals("OnFailure")
            ? active.stream()
                .flatMap(JobPods::containers)
                .mapToInt(ContainerStatus::getRestartCount)
                .sum()
            : 0;
    if (finished.fatal().isPresent()) {
      Conditions.set(status, FAILING, "True", "PodFailurePolicy", finished.fatal().get(), now);
    } else if (finished.failed() > spec.getBackoffLimit()
        || restarts >= Math.max(1, spec.getBackoffLimit())) {
      Conditions.set(
          status,
          FAILING,
          "True",
          "BackoffLimitExceeded",
          "Job has reached the specified backoff limit",
          now);
    } else if (deadline(job, status).filter(time -> !time.isAfter(now)).isPresent()) {
      Conditions.set(
          status,
          FAILING,
          "True",
          "DeadlineExceeded",
          "Job was active longer than specified deadline",
          now);
    } else if (active.isEmpty()
        && finished.succeeded() >= (spec.hasCompletions() ? spec.getCompletions() : 1)) {
      Conditions.set(
          status,
          SUCCEEDING,
          "True",
          "CompletionsReached",
          "Reached expected number of succeeded pods",
          now);
    }
  }

  private static void conclude(JobCondition ending, JobStatus.Builder status, Instant now) {
    boolean success = ending.getType().equals(SUCCEEDING);
    Conditions.set(
        status,
        success ? "Complete" : "Failed",
        "True",
        ending.getReason(),
        ending.getMessage(),
        now);
    if (success) {
      status.setCompletionTime(Times.of(now));
    }
  }

  private static void markSuspension(Job job, JobStatus.Builder status, Instant now) {
    if (job.getSpec().getSuspend()) {
      Conditions.set(status, "Suspended", "True", "JobSuspended", "Job suspended", now);
    } else if (holds(status, "Suspended").isPresent()) {
      Conditions.set(status, "Suspended", "False", "JobResumed", "Job resumed", now);
      status.setStartTime(Times.of(now));
    }
  }

  /**
   * Without a number of completions, the first success lets the other pods finish and starts no
   * more.
   */
  private static int wanted(Job job, FinishedPods finished, int active) {
    JobSpec spec = job.getSpec();
    if (spec.getSuspend()) {
      return 0;
    }
    return spec.hasCompletions()
        ? Math.max(0, Math.min(spec.getParallelism(), spec.getCompletions() - finished.succeeded()))
        : finished.succeeded() > 0 ? active : spec.getParallelism();
  }

  private static Optional<Instant> deadline(Job job, JobStatus.Builder status) {
    return job.getSpec().hasActiveDeadlineSeconds() && !job.getSpec().getSuspend()
        ? Optional.of(
            Times.instant(status.getStartTime())
                .plusSeconds(Math.min(Integer.MAX_VALUE, job.getSpec().getActiveDeadlineSeconds())))
        : Optional.empty();
  }

  /** The delay doubles with each failure since the last success, ignored ones too. */
  private static Optional<Instant> retryAt(Collection<Pod> pods) {
    Instant lastSuccess =
        pods.stream()
            .filter(JobPods::succeeded)
            .map(JobPods::endedAt)
            .max(Comparator.naturalOrder())
            .orElse(Instant.EPOCH);
    List<Instant> failures =
        pods.stream()
            .filter(pod -> Pods.finished(pod) && !JobPods.succeeded(pod))
            .map(JobPods::endedAt)
            .filter(lastSuccess::isBefore)
            .toList();
    return failures.stream()
        .max(Comparator.naturalOrder())
        .map(last -> last.plus(BACKOFF.delay(failures.size() - 1)));
  }
}
