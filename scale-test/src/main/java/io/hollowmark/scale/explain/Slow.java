package io.hollowmark.scale.explain;

import static java.util.Comparator.comparingLong;

import com.google.common.base.Ascii;
import com.google.common.collect.Comparators;
import com.google.common.math.IntMath;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.time.Times;
import io.hollowmark.scale.workload.Words;
import java.math.RoundingMode;
import java.time.Duration;
import java.time.Instant;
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
  private static final Duration RECENT = Duration.ofMinutes(1);

  private enum Phase {
    CREATION("Raise the controllers' rate limit, or allow more time."),
    SCHEDULING("Raise the scheduler's rate limit, or allow more time."),
    STARTING("Look at image sizes, init containers and volume set-up, or allow more time."),
    READINESS("Shorten the probes' delays and periods, or allow more time."),
    RUNNING("Allow the Job more time, or raise its parallelism."),
    STOPPING("Make the containers exit on SIGTERM, or lower terminationGracePeriodSeconds.");

    private final String advice;

    Phase(String advice) {
      this.advice = advice;
    }
  }

  private record Stay(Phase phase, Instant since) {}

  private Slow() {}

  /** A Job whose pods all run is doing its work. */
  static boolean isWorking(Workload workload) {
    List<Pod> active = workload.pods().stream().filter(pod -> !Pods.finished(pod)).toList();
    return workload.ref().is(Kinds.JOB)
        && workload.rollout().failure().isEmpty()
        && !active.isEmpty()
        && active.stream().allMatch(Pods::ready);
  }

  static Optional<Finding> find(Workload workload, Facts facts) {
    if (!workload.rollout().failure().isEmpty() || !facts.snapshot().has(Kinds.POD)) {
      return Optional.empty();
    }
    Map<Phase, List<Duration>> stays = new EnumMap<>(Phase.class);
    workload
        .pods()
        .forEach(
            pod ->
                stay(pod, workload)
                    .ifPresent(
                        stay ->
                            stays
                                .computeIfAbsent(stay.phase(), phase -> new ArrayList<>())
                                .add(facts.since(stay.since()))));
    Optional<Phase> longest =
        stays.entrySet().stream()
            .max(
                comparingLong(
                    entry ->
                        entry.getValue().stream()
                            .mapToLong(time -> Math.max(1, time.toSeconds()))
                            .sum()))
            .map(Map.Entry::getKey);
    boolean moving =
        Stream.concat(
                Stream.ofNullable(workload.object())
                    .map(Facts::createdAt)
                    .filter(created -> !facts.overdue(created)),
                workload.pods().stream().map(Facts::createdAt))
            .anyMatch(created -> facts.since(created).compareTo(RECENT) < 0);
    if (longest.isEmpty() && !moving) {
      return Optional.empty();
    }
    Phase phase = longest.orElse(Phase.CREATION);
    List<Duration> there = stays.getOrDefault(phase, List.of());
    int budget = workload.unavailabilityBudget().orElse(Integer.MAX_VALUE);
    boolean batched =
        workload.behind() > budget
            && workload.pods().size() + budget >= workload.rollout().wanted();
    return Optional.of(
        new Finding(
            "slow",
            workload.ref().toString(),
            Math.max(there.size(), workload.behind()),
            List.of(),
            Unexplained.counts(workload)
                + " No pod shows a fault. The time goes to "
                + Ascii.toLowerCase(phase.name())
                + (there.isEmpty()
                    ? "."
                    : ": "
                        + Words.count(there.size(), "pod")
                        + " in that phase, for up to "
                        + Words.age(Collections.max(there))
                        + ".")
                + (batched
                    ? " maxUnavailable lets "
                        + budget
                        + " go at a time, so "
                        + IntMath.divide(workload.behind(), budget, RoundingMode.UP)
                        + " more rounds are needed."
                    : ""),
            (batched ? "Raise maxUnavailable. " : "") + phase.advice));
  }

  private static Optional<Stay> stay(Pod pod, Workload workload) {
    if (Pods.finished(pod) || (Pods.terminating(pod) && !StuckTerminating.blocks(pod, workload))) {
      return Optional.empty();
    }
    if (Pods.terminating(pod)) {
      return Optional.of(
          new Stay(
              Phase.STOPPING,
              Times.instant(pod.getMetadata().getDeletionTimestamp())
                  .minusSeconds(pod.getMetadata().getDeletionGracePeriodSeconds())));
    }
    if (pod.getSpec().getNodeName().isEmpty()) {
      return Optional.of(new Stay(Phase.SCHEDULING, Facts.createdAt(pod)));
    }
    if (Pods.ready(pod)) {
      return Pods.availableAt(pod, 0)
          .filter(ready -> workload.ref().is(Kinds.JOB))
          .map(ready -> new Stay(Phase.RUNNING, ready));
    }
    return Optional.of(
        pod.getStatus().getPhase().equals("Running")
            ? new Stay(
                Phase.READINESS,
                Containers.statuses(pod)
                    .map(status -> Times.instant(status.getState().getRunning().getStartedAt()))
                    .reduce(Facts.boundAt(pod), Comparators::max))
            : new Stay(Phase.STARTING, Facts.boundAt(pod)));
  }
}
