package io.hollowmark.controllers.statefulset;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableSortedSet;
import com.google.common.collect.Iterables;
import com.google.common.collect.Range;
import com.google.common.math.IntMath;
import io.hollowmark.controllers.ownership.ReplicaCounts;
import io.hollowmark.k8s.apps.v1.StatefulSet;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.Pods;
import java.time.Instant;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** What a StatefulSet needs next: the ordinals to create, and the pods to delete. */
record StatefulSetPlan(List<Integer> create, List<Pod> delete) {
  /** Upstream has no such limit. This one keeps the plan for a huge set small. */
  private static final int MAX_CREATES = 10_000;

  private static final StatefulSetPlan WAIT = new StatefulSetPlan(List.of(), List.of());

  /** The ordinals that should have a pod. */
  static Range<Integer> wanted(StatefulSet set) {
    int first = set.getSpec().getOrdinals().getStart();
    return Range.closedOpen(first, IntMath.saturatedAdd(first, set.getSpec().getReplicas()));
  }

  /** The lowest ordinal that gets the update revision. */
  static int partition(StatefulSet set) {
    return IntMath.saturatedAdd(
        set.getSpec().getOrdinals().getStart(),
        set.getSpec().getUpdateStrategy().getRollingUpdate().getPartition());
  }

  static StatefulSetPlan of(StatefulSet set, OrdinalPods pods, String updateRevision, Instant now) {
    Range<Integer> wanted = wanted(set);
    long readyBy = ReplicaCounts.availableIfReadyBy(set.getSpec().getMinReadySeconds(), now);
    boolean parallel = set.getSpec().getPodManagementPolicy().equals("Parallel");
    if (!parallel) {
      Optional<StatefulSetPlan> scaling =
          scaleUpInOrder(pods, wanted, readyBy).or(() -> scaleDownInOrder(pods, wanted, readyBy));
      if (scaling.isPresent()) {
        return scaling.get();
      }
    }
    Set<Integer> delete = new LinkedHashSet<>(pods.finished());
    delete.addAll(pods.liveOutside(wanted));
    nextToUpdate(set, pods, updateRevision, readyBy).ifPresent(delete::add);
    return new StatefulSetPlan(
        ImmutableList.copyOf(Iterables.limit(pods.missing(wanted), MAX_CREATES)),
        podsAt(pods, delete));
  }

  /** The first ordinal without an available pod holds up all later ones. */
  private static Optional<StatefulSetPlan> scaleUpInOrder(
      OrdinalPods pods, Range<Integer> wanted, long readyBy) {
    ImmutableSortedSet<Integer> missing = pods.missing(wanted);
    Optional<Integer> unavailable = pods.firstUnavailable(wanted, readyBy);
    if (!missing.isEmpty() && missing.first() < unavailable.orElse(Integer.MAX_VALUE)) {
      return Optional.of(new StatefulSetPlan(List.of(missing.first()), List.of()));
    }
    return unavailable.map(
        ordinal -> pods.finished().contains(ordinal) ? deleting(pods, ordinal) : WAIT);
  }

  /** The last pod goes first. It waits while it is unavailable and not the only one that is. */
  private static Optional<StatefulSetPlan> scaleDownInOrder(
      OrdinalPods pods, Range<Integer> wanted, long readyBy) {
    Integer highest = pods.byOrdinal().floorKey(Integer.MAX_VALUE);
    Integer last =
        highest != null && highest >= wanted.upperEndpoint()
            ? highest
            : pods.byOrdinal().lowerKey(wanted.lowerEndpoint());
    if (last == null) {
      return Optional.empty();
    }
    boolean waits =
        Pods.terminating(requireNonNull(pods.byOrdinal().get(last)))
            || (pods.firstUnavailable(Range.closedOpen(last, last + 1), readyBy).isPresent()
                && pods.firstUnavailable(Range.closedOpen(0, last), readyBy).isPresent());
    return Optional.of(waits ? WAIT : deleting(pods, last));
  }

  /** The highest outdated pod, once every ordinal above it has an available one. */
  private static Optional<Integer> nextToUpdate(
      StatefulSet set, OrdinalPods pods, String updateRevision, long readyBy) {
    int end = wanted(set).upperEndpoint();
    if (set.getSpec().getUpdateStrategy().getType().equals("OnDelete") || partition(set) >= end) {
      return Optional.empty();
    }
    return pods.lastOutdated(Range.closedOpen(partition(set), end), updateRevision)
        .filter(
            ordinal -> {
              Range<Integer> above = Range.closedOpen(ordinal + 1, end);
              return pods.missing(above).isEmpty()
                  && pods.firstUnavailable(above, readyBy).isEmpty();
            });
  }

  private static StatefulSetPlan deleting(OrdinalPods pods, int ordinal) {
    return new StatefulSetPlan(List.of(), podsAt(pods, List.of(ordinal)));
  }

  private static List<Pod> podsAt(OrdinalPods pods, Collection<Integer> ordinals) {
    return ordinals.stream().map(ordinal -> requireNonNull(pods.byOrdinal().get(ordinal))).toList();
  }
}
