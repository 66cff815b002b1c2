package io.hollowmark.controllers.daemonset;

import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.placement.DaemonPlacement;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What one node means for one DaemonSet at one time.
 *
 * @param surplus pods to delete whatever the budget
 * @param old the outdated pod, if the node has one and no other
 * @param recheckAt when a Ready pod here becomes available
 */
record DaemonNode(
    Set<Trait> traits, List<Pod> surplus, Optional<Pod> old, Optional<Instant> recheckAt) {
  /** The ways in which nodes are counted. */
  enum Trait {
    DESIRED,
    SCHEDULED,
    MISSCHEDULED,
    READY,
    AVAILABLE,
    UPDATED,
    /** Gets a pod whatever the budget. */
    NEEDS_POD,
    HAS_SURPLUS,
    /** Uses up one of {@code maxUnavailable} or, in a rollout that surges, of {@code maxSurge}. */
    USES_BUDGET,
    /** Has an old pod that works, and waits for the budget. */
    AWAITS_TURN
  }

  private static final Comparator<Pod> OLDEST_FIRST =
      Comparator.<Pod, Boolean>comparing(pod -> pod.getSpec().getNodeName().isEmpty())
          .thenComparingLong(pod -> pod.getMetadata().getCreationTimestamp().getSeconds())
          .thenComparing(pod -> pod.getMetadata().getName());

  /**
   * @param node null if it does not exist
   */
  static DaemonNode of(
      DaemonSetRevision rollout, @Nullable Node node, Collection<Pod> all, Instant now) {
    List<Pod> pods =
        all.stream()
            .filter(pod -> !(Pods.terminating(pod) && Pods.finished(pod)))
            .sorted(OLDEST_FIRST)
            .toList();
    List<Pod> live = pods.stream().filter(pod -> !Pods.terminating(pod)).toList();
    DaemonPlacement.Verdict verdict =
        node == null ? DaemonPlacement.Verdict.NONE : rollout.placement().on(node);
    Judge judge = new Judge(rollout, now, verdict == DaemonPlacement.Verdict.RUN);
    if (node != null) {
      judge.count(pods);
    }
    if (verdict == DaemonPlacement.Verdict.NONE) {
      // Bound pods of a node that is gone are left to the pod garbage collector.
      live.stream()
          .filter(pod -> node != null || pod.getSpec().getNodeName().isEmpty())
          .forEach(judge.surplus::add);
      judge.mark(
          Trait.USES_BUDGET,
          !rollout.surges()
              && !pods.isEmpty()
              && (node != null || live.stream().noneMatch(judge::available)));
    } else {
      judge.manage(pods, live);
    }
    judge.mark(Trait.HAS_SURPLUS, !judge.surplus.isEmpty());
    return new DaemonNode(
        judge.traits,
        judge.surplus,
        Optional.ofNullable(judge.old),
        live.stream()
            .flatMap(pod -> rollout.availableAt(pod).stream())
            .filter(now::isBefore)
            .min(Comparator.naturalOrder()));
  }

  private static final class Judge {
    final Set<Trait> traits = EnumSet.noneOf(Trait.class);
    final List<Pod> surplus = new ArrayList<>(0);
    @Nullable Pod old;
    private final DaemonSetRevision rollout;
    private final Instant now;
    private final boolean wanted;

    Judge(DaemonSetRevision rollout, Instant now, boolean wanted) {
      this.rollout = rollout;
      this.now = now;
      this.wanted = wanted;
    }

    void count(List<Pod> pods) {
      mark(Trait.DESIRED, wanted);
      mark(wanted ? Trait.SCHEDULED : Trait.MISSCHEDULED, !pods.isEmpty());
      if (wanted && !pods.isEmpty()) {
        mark(Trait.READY, Pods.ready(pods.get(0)));
        mark(Trait.AVAILABLE, available(pods.get(0)));
        mark(Trait.UPDATED, rollout.updated(pods.get(0)));
      }
    }

    void manage(List<Pod> pods, List<Pod> live) {
      Pod updated = null;
      for (Pod pod : live) {
        boolean isNew = rollout.updated(pod);
        boolean placeTaken =
            rollout.surges() ? (isNew ? updated : old) != null : updated != null || old != null;
        if (Pods.finished(pod) || placeTaken) {
          surplus.add(pod);
        } else if (isNew) {
          updated = pod;
        } else {
          old = pod;
        }
      }
      if (rollout.surges()) {
        surge(updated);
      } else {
        replace(pods, updated);
      }
    }

    /** The old pod goes first, and the new one comes only when it has ended. */
    private void replace(List<Pod> pods, @Nullable Pod updated) {
      mark(Trait.NEEDS_POD, wanted && pods.isEmpty());
      Pod kept = updated != null ? updated : old;
      mark(
          Trait.USES_BUDGET,
          (wanted || !pods.isEmpty()) && (kept == null || !available(kept) || !surplus.isEmpty()));
      if (old != null && rollout.rolls() && surplus.isEmpty()) {
        if (available(old)) {
          traits.add(Trait.AWAITS_TURN);
        } else {
          surplus.add(old);
        }
      }
    }

    /** The new pod comes first, and the old one goes when it is no longer needed. */
    private void surge(@Nullable Pod updated) {
      if (old == null) {
        mark(Trait.NEEDS_POD, wanted && updated == null && surplus.isEmpty());
      } else if (updated == null) {
        mark(available(old) ? Trait.AWAITS_TURN : Trait.NEEDS_POD, wanted);
      } else if (available(updated) || !Pods.ready(old)) {
        surplus.add(old);
      } else {
        traits.add(Trait.USES_BUDGET);
      }
    }

    boolean available(Pod pod) {
      return rollout.availableAt(pod).filter(time -> !time.isAfter(now)).isPresent();
    }

    void mark(Trait trait, boolean holds) {
      if (holds) {
        traits.add(trait);
      }
    }
  }
}
