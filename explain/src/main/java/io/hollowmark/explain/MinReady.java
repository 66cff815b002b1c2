package io.hollowmark.explain;

import io.hollowmark.explain.workload.Humanize;
import io.hollowmark.kube.object.Pods;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** Ready pods are waiting out a long {@code minReadySeconds}. */
final class MinReady {
  private MinReady() {}

  static Optional<Finding> find(Workload workload, IndexedSnapshot cluster) {
    int seconds = workload.rollout().minReadySeconds();
    List<Instant> due =
        workload.pods().stream()
            .flatMap(pod -> Pods.availableAt(pod, seconds).stream())
            .filter(cluster.now()::isBefore)
            .sorted()
            .toList();
    return due.isEmpty() || seconds <= cluster.patience().toSeconds()
        ? Optional.empty()
        : Optional.of(
            new Finding(
                "min-ready",
                workload.ref().toString(),
                due.size(),
                List.of(),
                "minReadySeconds is "
                    + seconds
                    + ": "
                    + Humanize.count(due.size(), "Ready pod")
                    + " will count as available only later, the first in "
                    + Humanize.age(cluster.since(due.get(0)).negated())
                    + ".",
                "Lower minReadySeconds, or allow that long for every batch of the rollout."));
  }
}
