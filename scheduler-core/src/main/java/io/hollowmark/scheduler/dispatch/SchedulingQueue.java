package io.hollowmark.scheduler.dispatch;

import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.SetMultimap;
import io.hollowmark.runtime.Backoff;
import io.hollowmark.scheduler.plugin.Change;
import io.hollowmark.scheduler.plugin.PodView;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The pods that wait. Each is in one place: active, to be tried in sort order; backing off, until
 * its delay ends; or unschedulable, until something changes that could help it.
 */
final class SchedulingQueue {
  /** Which unschedulable pods a change may help. Equal hints are asked once. */
  @FunctionalInterface
  interface QueueingHint {
    Optional<Predicate<PodView>> helpedBy(Change change);
  }

  /** After this long an unschedulable pod is tried anyway, in case a hint was wrong. */
  private static final long MAX_IN_UNSCHEDULABLE = Duration.ofMinutes(5).toNanos();

  private static final Comparator<QueuedPod> BY_DUE_TIME =
      Comparator.<QueuedPod>comparingLong(queued -> queued.dueAt)
          .thenComparingLong(queued -> queued.arrival);

  private final LongSupplier clock;
  private final Backoff backoff;
  private final NavigableSet<QueuedPod> active =
      new TreeSet<>(
          Comparator.<QueuedPod, long[]>comparing(queued -> queued.sortKey, Arrays::compare)
              .thenComparingLong(queued -> queued.arrival));
  private final NavigableSet<QueuedPod> backingOff = new TreeSet<>(BY_DUE_TIME);
  private final NavigableSet<QueuedPod> afterErrors = new TreeSet<>(BY_DUE_TIME);
  private final Set<QueuedPod> unschedulable = new LinkedHashSet<>();
  private final SetMultimap<QueueingHint, QueuedPod> unschedulableByHint =
      LinkedHashMultimap.create();
  private long arrivals;

  SchedulingQueue(LongSupplier clock, Backoff backoff) {
    this.clock = clock;
    this.backoff = backoff;
  }

  /** Puts a pod in line, or has it sit out what is left of its back-off. */
  void add(QueuedPod queued, long[] sortKey) {
    remove(queued);
    queued.sortKey = sortKey;
    if (queued.arrival == 0) {
      queued.arrival = ++arrivals;
    }
    (queued.failures > 0 && queued.dueAt - clock.getAsLong() > 0 ? backingOff : active).add(queued);
  }

  /**
   * Counts a failed attempt, which doubles the back-off and costs the pod its place among its
   * equals.
   */
  void countFailure(QueuedPod queued) {
    remove(queued);
    queued.arrival = ++arrivals;
    queued.dueAt = clock.getAsLong() + backoff.delay(queued.failures++).toNanos();
  }

  /** Holds a pod for its whole back-off, so that a failing server or plugin is not hammered. */
  void delay(QueuedPod queued) {
    afterErrors.add(queued);
  }

  boolean delayed(QueuedPod queued) {
    return afterErrors.contains(queued);
  }

  void markUnschedulable(QueuedPod queued, List<QueueingHint> hints) {
    remove(queued);
    queued.failedAt = clock.getAsLong();
    queued.hints = hints;
    unschedulable.add(queued);
    hints.forEach(hint -> unschedulableByHint.put(hint, queued));
  }

  void remove(QueuedPod queued) {
    active.remove(queued);
    backingOff.remove(queued);
    afterErrors.remove(queued);
    unschedulable.remove(queued);
    queued.hints.forEach(hint -> unschedulableByHint.remove(hint, queued));
    queued.hints = List.of();
  }

  @Nullable QueuedPod pollActive() {
    return active.pollFirst();
  }

  /** The pod whose back-off ends soonest, for a scheduler that has nothing else to do. */
  @Nullable QueuedPod pollBackoff() {
    return backingOff.pollFirst();
  }

  /** Takes out the pods whose back-off has ended. */
  List<QueuedPod> takeDue() {
    List<QueuedPod> due = new ArrayList<>(0);
    long now = clock.getAsLong();
    for (NavigableSet<QueuedPod> waiting : List.of(backingOff, afterErrors)) {
      while (!waiting.isEmpty() && waiting.first().dueAt - now <= 0) {
        due.add(waiting.pollFirst());
      }
    }
    return due;
  }

  /** The unschedulable pods that the change may help. */
  Collection<QueuedPod> helpedBy(Change change) {
    if (unschedulable.isEmpty()) {
      return List.of();
    }
    Set<QueuedPod> helped = new LinkedHashSet<>();
    unschedulableByHint
        .asMap()
        .forEach(
            (hint, queuedPods) ->
                hint.helpedBy(change)
                    .ifPresent(
                        helps -> {
                          for (QueuedPod queued : queuedPods) {
                            if (helps.test(queued.pod)) {
                              helped.add(queued);
                            }
                          }
                        }));
    return helped;
  }

  List<QueuedPod> unschedulableTooLong() {
    long now = clock.getAsLong();
    return unschedulable.stream()
        .takeWhile(queued -> now - queued.failedAt >= MAX_IN_UNSCHEDULABLE)
        .toList();
  }

  /** How long until the next back-off after an error ends. */
  Optional<Duration> nextErrorDue() {
    return afterErrors.isEmpty()
        ? Optional.empty()
        : Optional.of(Duration.ofNanos(afterErrors.first().dueAt - clock.getAsLong()));
  }

  int activeCount() {
    return active.size();
  }

  int earlyCount() {
    return backingOff.size();
  }

  int backoffCount() {
    return backingOff.size() + afterErrors.size();
  }

  int unschedulableCount() {
    return unschedulable.size();
  }
}
