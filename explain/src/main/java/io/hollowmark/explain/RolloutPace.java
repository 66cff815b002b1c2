package io.hollowmark.explain;

import static java.util.Comparator.comparing;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.Comparators;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Multimaps;
import com.google.common.math.IntMath;
import io.hollowmark.k8s.apps.v1.StatefulSet;
import io.hollowmark.k8s.batch.v1.Job;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Pods;
import java.math.RoundingMode;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.IntStream;

/**
 * How fast a rollout goes, measured on its pods that are done. Every time is a median, so that one
 * slow pod or one wrong clock does not decide.
 *
 * @param phases what each phase takes of a round
 * @param sampled how many pods were measured
 * @param rounds how many are left, the present one included
 * @param batch how many go in a round; empty if all may go at once
 */
record RolloutPace(
    Map<PodStage, Duration> phases, int sampled, int rounds, OptionalInt batch, Duration timeLeft) {
  private static final int SAMPLE = 50;
  private static final Duration RECENT = Duration.ofMinutes(1);

  /** A stock controller sends 20 requests a second, and replacing a pod takes two. */
  private static final int REPLACEMENTS_PER_SECOND = 10;

  /** Empty until a pod of the present template is done. */
  static Optional<RolloutPace> of(Workload workload, IndexedSnapshot cluster) {
    PodRevisions revisions = new PodRevisions(workload, cluster);
    List<Pod> oldestFirst =
        workload.pods().stream()
            .filter(pod -> workload.ref().is(Kinds.JOB) || !Pods.finished(pod))
            .sorted(comparing(IndexedSnapshot::createdAt))
            .toList();
    // Where revisions do not show, the newest pods are the updated ones.
    int firstUpdated =
        workload.strategy().isEmpty()
            ? 0
            : Math.max(0, oldestFirst.size() - workload.rollout().updated());
    List<Pod> updated =
        revisions.known()
            ? oldestFirst.stream().filter(revisions::updated).toList()
            : oldestFirst.subList(firstUpdated, oldestFirst.size());
    List<Pod> outdated =
        revisions.known()
            ? oldestFirst.stream().filter(revisions::outdated).toList()
            : oldestFirst.subList(0, firstUpdated);
    // After a rollback, pods of the present template that are older than the others were no part of
    // this rollout.
    Instant began =
        outdated.isEmpty()
            ? Instant.EPOCH
            : IndexedSnapshot.createdAt(outdated.get(outdated.size() - 1));
    List<Pod> ofThisRollout =
        updated.stream().filter(pod -> !IndexedSnapshot.createdAt(pod).isBefore(began)).toList();
    List<Pod> sample =
        newest(
            SAMPLE,
            ofThisRollout.stream()
                .filter(
                    pod ->
                        PodStage.doneAt(pod, workload).isPresent()
                            && Containers.statuses(pod)
                                .allMatch(status -> status.getRestartCount() == 0))
                .toList());
    if (sample.isEmpty()) {
      return Optional.empty();
    }
    Map<PodStage, Duration> phases = medianPhases(sample, workload);
    int remaining =
        Math.max(
            1,
            workload.object() instanceof Job job && job.getSpec().hasCompletions()
                ? job.getSpec().getCompletions() - job.getStatus().getSucceeded()
                : workload.rollout().wanted() - (int) updated.stream().filter(Pods::ready).count());
    OptionalInt batch = batch(workload, !outdated.isEmpty());
    if (batch.isEmpty()) {
      timeToCreate(workload, ofThisRollout, cluster)
          .ifPresent(time -> phases.put(PodStage.CREATION, time));
    } else if (!outdated.isEmpty()) {
      addTimeBetweenPods(
          phases,
          newest(IntMath.saturatedAdd(SAMPLE, batch.getAsInt()), ofThisRollout),
          batch.getAsInt(),
          workload,
          cluster);
    }
    Duration round = sum(phases);
    List<Instant> done =
        ofThisRollout.stream()
            .flatMap(pod -> PodStage.doneAt(pod, workload).stream())
            .filter(time -> cluster.since(time).compareTo(Comparators.max(RECENT, round)) < 0)
            .sorted()
            .toList();
    int rounds = IntMath.divide(remaining, batch.orElse(remaining), RoundingMode.UP);
    // The present round began when the last pod was done.
    Duration spent =
        done.isEmpty()
            ? round
            : Comparators.min(
                round, Comparators.max(Duration.ZERO, cluster.since(done.get(done.size() - 1))));
    return Optional.of(
        new RolloutPace(
            phases,
            sample.size(),
            rounds,
            batch,
            batch.isPresent()
                ? round.multipliedBy(rounds).minus(spent)
                : Comparators.max(round, timeAtPresentRate(done, remaining))));
  }

  Duration round() {
    return sum(phases);
  }

  PodStage longestPhase() {
    return Collections.max(phases.entrySet(), Map.Entry.comparingByValue()).getKey();
  }

  static Duration median(List<Duration> times) {
    return times.stream().sorted().toList().get((times.size() - 1) / 2);
  }

  private static Map<PodStage, Duration> medianPhases(List<Pod> sample, Workload workload) {
    ListMultimap<PodStage, Duration> times = ArrayListMultimap.create();
    sample.forEach(pod -> PodStage.durations(pod, workload).forEach(times::put));
    Map<PodStage, Duration> phases = new EnumMap<>(PodStage.class);
    Multimaps.asMap(times).forEach((phase, each) -> phases.put(phase, median(each)));
    if (workload.rollout().minReadySeconds() > 0) {
      phases.put(PodStage.MIN_READY, Duration.ofSeconds(workload.rollout().minReadySeconds()));
    }
    return phases;
  }

  private static OptionalInt batch(Workload workload, boolean replacing) {
    if (workload.object() instanceof Job) {
      return OptionalInt.of(Math.max(1, workload.rollout().wanted()));
    }
    if (replacing && workload.strategy().isPresent()) {
      return OptionalInt.of(workload.strategy().get().batch());
    }
    return workload.object() instanceof StatefulSet set
            && !set.getSpec().getPodManagementPolicy().equals("Parallel")
        ? OptionalInt.of(1)
        : OptionalInt.empty();
  }

  /** How long the missing pods will take to be created, at the rate of the last minute. */
  private static Optional<Duration> timeToCreate(
      Workload workload, List<Pod> oldestFirst, IndexedSnapshot cluster) {
    List<Instant> recent =
        oldestFirst.stream()
            .map(IndexedSnapshot::createdAt)
            .filter(created -> cluster.since(created).compareTo(RECENT) < 0)
            .toList();
    return workload.behind() == 0 || recent.size() < 2
        ? Optional.empty()
        : Optional.of(
            cluster.since(recent.get(0)).multipliedBy(workload.behind()).dividedBy(recent.size()));
  }

  /**
   * The old pods are gone, so the time that they took to stop shows only as a gap: a round lasts
   * from one pod's creation to that of the pod one batch later. The gap is put down to the
   * controller's rate limit if replacing a batch takes half of it or more.
   */
  private static void addTimeBetweenPods(
      Map<PodStage, Duration> phases,
      List<Pod> oldestFirst,
      int batch,
      Workload workload,
      IndexedSnapshot cluster) {
    List<Duration> rounds =
        IntStream.range(batch, oldestFirst.size())
            .mapToObj(
                i ->
                    Duration.between(
                        IndexedSnapshot.createdAt(oldestFirst.get(i - batch)),
                        IndexedSnapshot.createdAt(oldestFirst.get(i))))
            .toList();
    Duration gap = rounds.isEmpty() ? Duration.ZERO : median(rounds).minus(sum(phases));
    if (gap.toSeconds() > 0) {
      PodSpec template = workload.template();
      long grace =
          template.hasTerminationGracePeriodSeconds()
              ? template.getTerminationGracePeriodSeconds()
              : 30;
      boolean stopping =
          !workload.ref().is(Kinds.DEPLOYMENT)
              && workload.strategy().orElseThrow().maxSurge() == 0
              && gap.minus(cluster.patience()).toSeconds() <= grace;
      boolean rateLimited = 2L * batch >= REPLACEMENTS_PER_SECOND * gap.toSeconds();
      phases.put(
          rateLimited ? PodStage.CREATION : stopping ? PodStage.STOPPING : PodStage.BETWEEN_PODS,
          gap);
    }
  }

  /**
   * Pods that may all go at once still queue, at the scheduler for one, so the rate at which they
   * get done counts too.
   */
  private static Duration timeAtPresentRate(List<Instant> done, int remaining) {
    return done.size() < SAMPLE
        ? Duration.ZERO
        : Duration.between(done.get(0), done.get(done.size() - 1))
            .multipliedBy(remaining)
            .dividedBy(done.size() - 1);
  }

  private static Duration sum(Map<PodStage, Duration> phases) {
    return phases.values().stream().reduce(Duration.ZERO, Duration::plus);
  }

  private static List<Pod> newest(int count, List<Pod> oldestFirst) {
    return oldestFirst.subList(Math.max(0, oldestFirst.size() - count), oldestFirst.size());
  }
}
