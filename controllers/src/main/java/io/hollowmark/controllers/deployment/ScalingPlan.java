package io.hollowmark.controllers.deployment;

import static com.google.common.collect.ImmutableMap.toImmutableMap;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Lists;
import io.hollowmark.k8s.apps.v1.ReplicaSet;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToIntFunction;

/**
 * Decides the next size of a Deployment's ReplicaSets. A set that the answer leaves out stays as it
 * is.
 */
final class ScalingPlan {
  private ScalingPlan() {}

  /** Whether the Deployment is being resized, or held, instead of rolled. */
  static boolean scalingOnly(OwnedReplicaSets sets) {
    return sets.deployment().getSpec().getPaused()
        || sets.all().stream()
            .anyMatch(
                set ->
                    size(set) > 0
                        && OwnedReplicaSets.number(set, OwnedReplicaSets.DESIRED, sets.wanted())
                            != sets.wanted());
  }

  /**
   * @param oldPodsRemain whether any pod of an old set has yet to end
   */
  static Map<ReplicaSet, Integer> next(OwnedReplicaSets sets, boolean oldPodsRemain) {
    if (scalingOnly(sets)) {
      return resize(sets);
    }
    if (sets.rolls()) {
      return sets.current().map(current -> roll(sets, current)).orElse(ImmutableMap.of());
    }
    Map<ReplicaSet, Integer> sizes = new LinkedHashMap<>(emptyOld(sets));
    if (sizes.isEmpty() && !oldPodsRemain) {
      sets.current().ifPresent(current -> sizes.put(current, sets.wanted()));
    }
    return ImmutableMap.copyOf(sizes);
  }

  /** How far the current set may grow from this size. */
  static int grown(OwnedReplicaSets sets, int from) {
    return sets.rolls()
        ? Math.min(
            sets.wanted(),
            from + Math.max(0, sets.wanted() + sets.maxSurge() - sets.sum(ScalingPlan::size)))
        : sets.wanted();
  }

  private static ImmutableMap<ReplicaSet, Integer> roll(OwnedReplicaSets sets, ReplicaSet current) {
    int grown = grown(sets, size(current));
    if (grown != size(current)) {
      return ImmutableMap.of(current, grown);
    }
    int floor = sets.wanted() - sets.maxUnavailable();
    int spare = sets.sum(ScalingPlan::size) - floor - (size(current) - available(current));
    if (spare <= 0) {
      return ImmutableMap.of();
    }
    // Replicas that do not work go first, since losing them costs no availability.
    Map<ReplicaSet, Integer> sizes = new LinkedHashMap<>();
    shrink(sets.old(), sizes, spare, ScalingPlan::available);
    // A set that has just been shrunk may still count the pods that it is about to delete.
    int staying = sets.sum(set -> Math.min(size(set), available(set)));
    shrink(sets.old(), sizes, staying - floor, set -> 0);
    return ImmutableMap.copyOf(sizes);
  }

  private static void shrink(
      List<ReplicaSet> oldestFirst,
      Map<ReplicaSet, Integer> sizes,
      int budget,
      ToIntFunction<ReplicaSet> least) {
    int left = budget;
    for (ReplicaSet set : oldestFirst) {
      int size = sizes.getOrDefault(set, size(set));
      int cut = Math.min(left, size - least.applyAsInt(set));
      if (cut > 0) {
        sizes.put(set, size - cut);
        left -= cut;
      }
    }
  }

  private static Map<ReplicaSet, Integer> resize(OwnedReplicaSets sets) {
    List<ReplicaSet> active = sets.all().stream().filter(set -> size(set) > 0).toList();
    if (active.size() <= 1) {
      return (active.isEmpty() ? Lists.reverse(sets.all()) : active)
          .stream().limit(1).collect(toImmutableMap(set -> set, set -> sets.wanted()));
    }
    boolean saturated =
        sets.current()
            .filter(
                set ->
                    size(set) == sets.wanted()
                        && available(set) == sets.wanted()
                        && OwnedReplicaSets.number(set, OwnedReplicaSets.DESIRED, -1)
                            == sets.wanted())
            .isPresent();
    return saturated ? emptyOld(sets) : sets.rolls() ? inProportion(sets, active) : Map.of();
  }

  /**
   * Shares a change of size among the sets of a rollout under way. The largest takes the remainder.
   */
  private static Map<ReplicaSet, Integer> inProportion(
      OwnedReplicaSets sets, List<ReplicaSet> active) {
    int allowed = sets.wanted() == 0 ? 0 : sets.wanted() + sets.maxSurge();
    int change = allowed - sets.sum(ScalingPlan::size);
    List<ReplicaSet> order =
        (change > 0 ? Lists.reverse(active) : active)
            .stream().sorted(Comparator.comparingInt(ScalingPlan::size).reversed()).toList();
    Map<ReplicaSet, Integer> sizes = new LinkedHashMap<>();
    int left = change;
    for (ReplicaSet set : order) {
      long before =
          Math.max(
              1,
              OwnedReplicaSets.number(
                  set, OwnedReplicaSets.MAX, sets.deployment().getStatus().getReplicas()));
      int share = (int) Math.round((double) size(set) * allowed / before) - size(set);
      share = left == 0 ? 0 : change > 0 ? Math.min(share, left) : Math.max(share, left);
      sizes.put(set, size(set) + share);
      left -= share;
    }
    sizes.merge(order.get(0), left, (size, rest) -> Math.max(0, size + rest));
    return sizes;
  }

  private static Map<ReplicaSet, Integer> emptyOld(OwnedReplicaSets sets) {
    return sets.old().stream()
        .filter(set -> size(set) > 0)
        .collect(toImmutableMap(set -> set, set -> 0));
  }

  private static int size(ReplicaSet set) {
    return set.getSpec().getReplicas();
  }

  private static int available(ReplicaSet set) {
    return set.getStatus().getAvailableReplicas();
  }
}
