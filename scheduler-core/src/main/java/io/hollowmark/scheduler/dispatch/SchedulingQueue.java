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
 * its delay ends; or parked, until something changes that could help it.
 */
final class SchedulingQueue {
  /** Which parked pods a change may help. Equal hints are asked once. */
  @FunctionalInterface
  interface Hint {
    Optional<Predicate<PodView>> helpedBy(Change change);
  }

  /** After this long a parked pod is tried anyway, in case a hint was wrong. */
  private static final long LONGEST_PARKING = Duration.ofMinutes(5).toNanos();

  private static final Comparator<Ticket> BY_DUE_TIME =
      Comparator.<Ticket>comparingLong(ticket -> ticket.dueAt)
          .thenComparingLong(ticket -> ticket.arrival);

  private final LongSupplier clock;
  private final Backoff backoff;
  private final NavigableSet<Ticket> active =
      new TreeSet<>(
          Comparator.<Ticket, long[]>comparing(ticket -> ticket.sortKey, Arrays::compare)
              .thenComparingLong(ticket -> ticket.arrival));
  private final NavigableSet<Ticket> backingOff = new TreeSet<>(BY_DUE_TIME);
  private final NavigableSet<Ticket> afterErrors = new TreeSet<>(BY_DUE_TIME);
  private final Set<Ticket> parked = new LinkedHashSet<>();
  private final SetMultimap<Hint, Ticket> parkedByHint = LinkedHashMultimap.create();
  private long arrivals;

  SchedulingQueue(LongSupplier clock, Backoff backoff) {
    this.clock = clock;
    this.backoff = backoff;
  }

  /** Puts a pod in line, or has it sit out what is left of its back-off. */
  void add(Ticket ticket, long[] sortKey) {
    remove(ticket);
    ticket.sortKey = sortKey;
    if (ticket.arrival == 0) {
      ticket.arrival = ++arrivals;
    }
    (ticket.failures > 0 && ticket.dueAt - clock.getAsLong() > 0 ? backingOff : active).add(ticket);
  }

  /**
   * Counts a failed attempt, which doubles the back-off and costs the pod its place among its
   * equals.
   */
  void countFailure(Ticket ticket) {
    remove(ticket);
    ticket.arrival = ++arrivals;
    ticket.dueAt = clock.getAsLong() + backoff.delay(ticket.failures++).toNanos();
  }

  /** Holds a pod for its whole back-off, so that a failing server or plugin is not hammered. */
  void delay(Ticket ticket) {
    afterErrors.add(ticket);
  }

  boolean delayed(Ticket ticket) {
    return afterErrors.contains(ticket);
  }

  void park(Ticket ticket, List<Hint> hints) {
    remove(ticket);
    ticket.failedAt = clock.getAsLong();
    ticket.hints = hints;
    parked.add(ticket);
    hints.forEach(hint -> parkedByHint.put(hint, ticket));
  }

  void remove(Ticket ticket) {
    active.remove(ticket);
    backingOff.remove(ticket);
    afterErrors.remove(ticket);
    parked.remove(ticket);
    ticket.hints.forEach(hint -> parkedByHint.remove(hint, ticket));
    ticket.hints = List.of();
  }

  @Nullable Ticket pollActive() {
    return active.pollFirst();
  }

  /** The pod whose back-off ends soonest, for a scheduler that has nothing else to do. */
  @Nullable Ticket pollEarly() {
    return backingOff.pollFirst();
  }

  /** Takes out the pods whose back-off has ended. */
  List<Ticket> takeDue() {
    List<Ticket> due = new ArrayList<>(0);
    long now = clock.getAsLong();
    for (NavigableSet<Ticket> waiting : List.of(backingOff, afterErrors)) {
      while (!waiting.isEmpty() && waiting.first().dueAt - now <= 0) {
        due.add(waiting.pollFirst());
      }
    }
    return due;
  }

  /** The parked pods that the change may help. */
  Collection<Ticket> helpedBy(Change change) {
    if (parked.isEmpty()) {
      return List.of();
    }
    Set<Ticket> helped = new LinkedHashSet<>();
    parkedByHint
        .asMap()
        .forEach(
            (hint, tickets) ->
                hint.helpedBy(change)
                    .ifPresent(
                        helps -> {
                          for (Ticket ticket : tickets) {
                            if (helps.test(ticket.pod)) {
                              helped.add(ticket);
                            }
                          }
                        }));
    return helped;
  }

  List<Ticket> parkedTooLong() {
    long now = clock.getAsLong();
    return parked.stream().takeWhile(ticket -> now - ticket.failedAt >= LONGEST_PARKING).toList();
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

  int parkedCount() {
    return parked.size();
  }
}
