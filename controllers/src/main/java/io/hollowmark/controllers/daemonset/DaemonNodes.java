package io.hollowmark.controllers.daemonset;

import io.hollowmark.controllers.daemonset.DaemonNode.Trait;
import io.hollowmark.k8s.apps.v1.DaemonSetStatus;
import io.hollowmark.k8s.core.v1.Pod;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * The slots of one rollout, filed by trait, so that a plan costs what it does and not the size of
 * the cluster.
 */
final class DaemonNodes {
  /** Upstream's limit on the pods that one reconcile creates, and on those that it deletes. */
  private static final int BURST = 250;

  /** What a DaemonSet needs next. Planning does no I/O: the controller carries the plan out. */
  record Plan(List<String> createOn, List<Pod> delete) {}

  private final DaemonSetRevision rollout;
  private final Map<Trait, Map<String, DaemonNode>> byTrait = new EnumMap<>(Trait.class);

  DaemonNodes(DaemonSetRevision rollout) {
    this.rollout = rollout;
  }

  DaemonSetRevision rollout() {
    return rollout;
  }

  void put(String node, DaemonNode slot) {
    for (Trait trait : Trait.values()) {
      if (slot.traits().contains(trait)) {
        with(trait).put(node, slot);
      } else {
        with(trait).remove(node);
      }
    }
  }

  /**
   * @param mayDelete false for a failed pod whose node is in back-off
   */
  Plan plan(Predicate<Pod> mayDelete) {
    int desired = count(Trait.DESIRED);
    int budget =
        (rollout.surges()
                ? rollout.maxSurge(desired)
                : rollout.rolls() ? rollout.maxUnavailable(desired) : 0)
            - count(Trait.USES_BUDGET);
    List<Map.Entry<String, DaemonNode>> next =
        with(Trait.AWAITS_TURN).entrySet().stream()
            .limit(Math.max(0, Math.min(BURST, budget)))
            .toList();
    Stream<String> create = with(Trait.NEEDS_POD).keySet().stream();
    Stream<Pod> delete =
        with(Trait.HAS_SURPLUS).values().stream()
            .flatMap(slot -> slot.surplus().stream())
            .filter(mayDelete);
    if (rollout.surges()) {
      create = Stream.concat(create, next.stream().map(Map.Entry::getKey));
    } else {
      delete = Stream.concat(delete, next.stream().flatMap(slot -> slot.getValue().old().stream()));
    }
    return new Plan(create.limit(BURST).toList(), delete.limit(BURST).toList());
  }

  DaemonSetStatus.Builder status(DaemonSetStatus before) {
    return before.toBuilder()
        .setDesiredNumberScheduled(count(Trait.DESIRED))
        .setCurrentNumberScheduled(count(Trait.SCHEDULED))
        .setNumberMisscheduled(count(Trait.MISSCHEDULED))
        .setNumberReady(count(Trait.READY))
        .setNumberAvailable(count(Trait.AVAILABLE))
        .setNumberUnavailable(count(Trait.DESIRED) - count(Trait.AVAILABLE))
        .setUpdatedNumberScheduled(count(Trait.UPDATED));
  }

  private int count(Trait trait) {
    return with(trait).size();
  }

  private Map<String, DaemonNode> with(Trait trait) {
    return byTrait.computeIfAbsent(trait, unused -> new LinkedHashMap<>());
  }
}
