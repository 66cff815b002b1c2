package io.hollowmark.explain;

import static java.util.Comparator.comparingLong;
import static java.util.Objects.requireNonNull;

import io.hollowmark.explain.workload.Humanize;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Pods;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Nothing is wrong, but the rollout is not done: names the phase in which its pods spend the time.
 */
final class Slow {
  static final String CAUSE = "slow";

  /** A Deployment's default progress deadline. */
  static final Duration DEADLINE = Duration.ofMinutes(10);

  /** A step, or the rest of a rollout, that takes less is no cause for a finding. */
  private static final Duration SOON = Duration.ofMinutes(1);

  private static final Duration RECENT = Duration.ofMinutes(1);

  private Slow() {}

  static boolean takesLong(Workload workload, IndexedSnapshot cluster) {
    return (!workload.deleted()
            && RolloutPace.of(workload, cluster)
                .filter(pace -> pace.timeLeft().compareTo(SOON) > 0)
                .isPresent())
        || workload.pods().stream()
            .flatMap(pod -> PodStage.current(pod, workload).stream())
            .anyMatch(
                current ->
                    current.phase() != PodStage.RUNNING
                        && cluster.since(current.since()).compareTo(SOON) > 0);
  }

  /** A Job whose pods all run is doing its work. */
  static boolean isWorking(Workload workload) {
    List<Pod> active = workload.pods().stream().filter(pod -> !Pods.finished(pod)).toList();
    return workload.ref().is(Kinds.JOB)
        && workload.rollout().failure().isEmpty()
        && !active.isEmpty()
        && active.stream().allMatch(Pods::ready);
  }

  static Optional<Finding> find(Workload workload, IndexedSnapshot cluster) {
    if (!workload.rollout().failure().isEmpty() || !cluster.snapshot().has(Kinds.POD)) {
      return Optional.empty();
    }
    Map<PodStage, List<Duration>> waiting = new EnumMap<>(PodStage.class);
    for (Pod pod : workload.pods()) {
      PodStage.current(pod, workload)
          .ifPresent(
              current ->
                  waiting
                      .computeIfAbsent(current.phase(), phase -> new ArrayList<>())
                      .add(cluster.since(current.since())));
    }
    if (waiting.isEmpty() && !moving(workload, cluster)) {
      return Optional.empty();
    }
    Optional<RolloutPace> pace =
        workload.deleted() ? Optional.empty() : RolloutPace.of(workload, cluster);
    // The pods under way decide only when they have taken longer than a whole round of the others.
    Duration usual =
        pace.map(each -> each.round().plus(cluster.patience())).orElse(cluster.patience());
    Optional<PodStage> outlasting =
        waiting.keySet().stream()
            .filter(
                phase ->
                    RolloutPace.median(requireNonNull(waiting.get(phase))).compareTo(usual) >= 0)
            .max(
                comparingLong(
                    phase ->
                        requireNonNull(waiting.get(phase)).stream()
                            .mapToLong(Duration::toSeconds)
                            .sum()));
    String evidence = "It is too early to say where the time goes.";
    String advice = "";
    if (outlasting.isPresent()) {
      List<Duration> there = requireNonNull(waiting.get(outlasting.get()));
      evidence =
          "The time goes to "
              + outlasting.get().description()
              + ": "
              + Humanize.count(there.size(), "pod")
              + " in that phase, for up to "
              + Humanize.age(Collections.max(there))
              + "."
              + pace.map(each -> " Earlier pods took " + Humanize.age(each.round()) + " in all.")
                  .orElse("");
      advice = outlasting.get().advice();
    } else if (pace.isPresent()) {
      evidence = describe(pace.get(), workload);
      advice = advise(pace.get(), workload);
    }
    return Optional.of(
        new Finding(
            CAUSE,
            workload.ref().toString(),
            Math.max(waiting.values().stream().mapToInt(List::size).sum(), workload.behind()),
            List.of(),
            Unexplained.counts(workload) + " No pod shows a fault. " + evidence,
            advice));
  }

  private static boolean moving(Workload workload, IndexedSnapshot cluster) {
    return Stream.concat(
            Stream.ofNullable(workload.object())
                .map(ControllerIdle::editedAt)
                .filter(created -> !cluster.overdue(created)),
            workload.pods().stream().map(IndexedSnapshot::createdAt))
        .anyMatch(created -> cluster.since(created).compareTo(RECENT) < 0);
  }

  private static String describe(RolloutPace pace, Workload workload) {
    String basis = "Judging by " + Humanize.count(pace.sampled(), "finished pod") + ", ";
    if (pace.round().isZero()) {
      return basis + "each takes under a second.";
    }
    return basis
        + "the time goes to "
        + pace.longestPhase().description()
        + ": "
        + Humanize.age(requireNonNull(pace.phases().get(pace.longestPhase())))
        + (pace.batch().isPresent() ? " of a round of " : " of ")
        + Humanize.age(pace.round())
        + ".\n"
        + (pace.batch().isPresent()
            ? limit(workload)
                + " lets "
                + pace.batch().getAsInt()
                + " go at a time, which leaves "
                + Humanize.count(pace.rounds(), "round")
                + ". "
            : "")
        + "About "
        + Humanize.age(pace.timeLeft())
        + " is left.";
  }

  private static String advise(RolloutPace pace, Workload workload) {
    String shorten = pace.round().isZero() ? "" : pace.longestPhase().advice();
    if (pace.rounds() < 2
        || workload.ref().is(Kinds.STATEFUL_SET)
        || pace.longestPhase() == PodStage.CREATION) {
      return shorten;
    }
    String field =
        workload
            .strategy()
            .map(
                strategy ->
                    strategy.maxSurge() > 0
                        ? "maxSurge, if there is room for more pods"
                        : "maxUnavailable, if you can do without more pods at once")
            .orElse("its parallelism");
    return ("Raise " + field + ". " + shorten).strip();
  }

  private static String limit(Workload workload) {
    return workload.ref().is(Kinds.STATEFUL_SET)
        ? "The StatefulSet"
        : workload.strategy().map(UpdateStrategy::fields).orElse("Its parallelism");
  }
}
