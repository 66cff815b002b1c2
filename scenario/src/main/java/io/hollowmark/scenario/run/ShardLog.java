package io.hollowmark.scenario.run;

import com.google.common.collect.Comparators;
import io.hollowmark.explain.workload.Humanize;
import io.hollowmark.k8s.core.v1.ConfigMap;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.node.ShardReport;
import io.hollowmark.scenario.measure.EmulatorHealth;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The reports that the shards have written since a run began. The time since a shard's last report
 * is taken on this process's clock, since its own may differ.
 */
final class ShardLog {
  static final Duration STALE = ShardReport.PERIOD.multipliedBy(3);

  private static final class History {
    ShardReport last;
    long heard;
    long lateLeases;
    Duration worstLag = Duration.ZERO;
    long longestSilence;

    History(ShardReport first, long heard) {
      this.last = first;
      this.heard = heard;
    }
  }

  private final Map<Integer, History> shards = new TreeMap<>();
  private final Set<String> unreadable = new TreeSet<>();

  void heard(ConfigMap map, Instant now, long nanos) {
    ShardReport report;
    try {
      report = ShardReport.parse(map);
    } catch (BadInput e) {
      unreadable.add(String.valueOf(e.getMessage()));
      return;
    }
    History history = shards.get(report.shard().index());
    if (history == null) {
      // The first may be from a shard that is long gone, and only its own timestamp can tell.
      shards.put(
          report.shard().index(),
          new History(
              report,
              nanos
                  - TimeUnit.MILLISECONDS.toNanos(
                      Math.max(0, now.toEpochMilli() - report.time().toEpochMilli()))));
      return;
    }
    if (report.equals(history.last)) {
      return;
    }
    history.lateLeases +=
        report.lateLeases()
            - (report.started().equals(history.last.started()) ? history.last.lateLeases() : 0);
    history.worstLag = Comparators.max(history.worstLag, report.lagP99());
    history.longestSilence = Math.max(history.longestSilence, nanos - history.heard);
    history.last = report;
    history.heard = nanos;
  }

  /** Why the run is invalid. The newest report says how many shards there are. */
  List<String> complaints(long nanos) {
    List<String> complaints = new ArrayList<>(unreadable);
    int count =
        shards.values().stream()
            .max(Comparator.comparingLong(history -> history.heard - nanos))
            .map(history -> history.last.shard().count())
            .orElse(1);
    for (int i = 0; i < count; i++) {
      String shard = "Shard " + i + "/" + count;
      complaint(shards.get(i), nanos).ifPresent(problem -> complaints.add(shard + problem));
    }
    return complaints;
  }

  private static Optional<String> complaint(@Nullable History history, long nanos) {
    if (history == null) {
      return Optional.of(
          " has written no report to "
              + ShardReport.NAMESPACE
              + ", so nobody knows whether it kept up.");
    }
    Duration silence = Duration.ofNanos(Math.max(history.longestSilence, nanos - history.heard));
    if (silence.compareTo(STALE) > 0) {
      return Optional.of(
          " wrote no report for "
              + Humanize.age(silence)
              + ", so nobody knows whether it kept up.");
    }
    return history.lateLeases == 0 && history.worstLag.toMillis() <= EmulatorHealth.LAG_LIMIT_MILLIS
        ? Optional.empty()
        : Optional.of(
            " fell behind: its timers ran up to "
                + history.worstLag.toMillis()
                + " ms late at the 99th percentile, with "
                + Humanize.count(history.lateLeases, "late Lease")
                + ". Give it more CPU, or use more shards.");
  }
}
