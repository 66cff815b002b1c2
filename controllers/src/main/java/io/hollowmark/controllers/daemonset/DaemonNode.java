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
    Set<State> states, List<Pod> surplus, Optional<Pod> old, Optional<Instant> recheckAt) {
  /** The ways in which nodes are counted. */
  enum State {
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
    UPDATE_CANDIDATE
  }

  private static final Comparator<Pod> OLDEST_FIRST =
      Comparator.<Pod, Boolean>comparing(pod -> pod.getSpec().getNodeName().isEmpty())
          .thenComparingLong(pod -> pod.getMetadata().getCreationTimestamp().getSeconds())
          .thenComparing(pod -> pod.getMetadata().getName());

  /**
   * @param node null if it does not exist
   */
  static DaemonNode of(
      DaemonSetRevision revision, @Nullable Node node, Collection<Pod> all, Instant now) {
    List<Pod> pods =
        all.stream()
            .filter(pod -> !(Pods.terminating(pod) && Pods.finished(pod)))
            .sorted(OLDEST_FIRST)
            .toList();
    List<Pod> live = pods.stream().filter(pod -> !Pods.terminating(pod)).toList();
    DaemonPlacement.Verdict verdict =
        node == null ? DaemonPlacement.Verdict.NONE : revision.placement().on(node);
    Classifier classifier = new Classifier(revision, now, verdict == DaemonPlacement.Verdict.RUN);
    if (node != null) {
      classifier.count(pods);
    }
    if (verdict == DaemonPlacement.Verdict.NONE) {
      // Bound pods of a node that is gone are left to the pod garbage collector.
      live.stream()
          .filter(pod -> node != null || pod.getSpec().getNodeName().isEmpty())
          .forEach(classifier.surplus::add);
      classifier.mark(
          State.USES_BUDGET,
          !revision.surges()
              && !pods.isEmpty()
              && (node != null || live.stream().noneMatch(classifier::available)));
    } else {
      classifier.manage(pods, live);
    }
    classifier.mark(State.HAS_SURPLUS, !classifier.surplus.isEmpty());
    return new DaemonNode(
        classifier.states,
        classifier.surplus,
        Optional.ofNullable(classifier.old),
        live.stream()
            .flatMap(pod -> revision.availableAt(pod).stream())
            .filter(now::isBefore)
            .min(Comparator.naturalOrder()));
  }

  private static final class Classifier {
    final Set<State> states = EnumSet.noneOf(State.class);
    final List<Pod> surplus = new ArrayList<>(0);
    @Nullable Pod old;
    private final DaemonSetRevision revision;
    private final Instant now;
    private final boolean wanted;

    Classifier(DaemonSetRevision revision, Instant now, boolean wanted) {
      this.revision = revision;
      this.now = now;
      this.wanted = wanted;
    }

    void count(List<Pod> pods) {
      mark(State.DESIRED, wanted);
      mark(wanted ? State.SCHEDULED : State.MISSCHEDULED, !pods.isEmpty());
      if (wanted && !pods.isEmpty()) {
        mark(State.READY, Pods.ready(pods.get(0)));
        mark(State.AVAILABLE, available(pods.get(0)));
        mark(State.UPDATED, revision.updated(pods.get(0)));
      }
    }

    void manage(List<Pod> pods, List<Pod> live) {
      Pod updated = null;
      for (Pod pod : live) {
        boolean isNew = revision.updated(pod);
        boolean placeTaken =
            revision.surges() ? (isNew ? updated : old) != null : updated != null || old != null;
        if (Pods.finished(pod) || placeTaken) {
          surplus.add(pod);
        } else if (isNew) {
          updated = pod;
        } else {
          old = pod;
        }
      }
      if (revision.surges()) {
        surge(updated);
      } else {
        replace(pods, updated);
      }
    }

    /** The old pod goes first, and the new one comes only when it has ended. */
    private void replace(List<Pod> pods, @Nullable Pod updated) {
      mark(State.NEEDS_POD, wanted && pods.isEmpty());
      Pod kept = updated != null ? updated : old;
      mark(
          State.USES_BUDGET,
          (wanted || !pods.isEmpty()) && (kept == null || !available(kept) || !surplus.isEmpty()));
      if (old != null && revision.rolls() && surplus.isEmpty()) {
        if (available(old)) {
          states.add(State.UPDATE_CANDIDATE);
        } else {
          surplus.add(old);
        }
      }
    }

    /** The new pod comes first, and the old one goes when it is no longer needed. */
    private void surge(@Nullable Pod updated) {
      if (old == null) {
        mark(State.NEEDS_POD, wanted && updated == null && surplus.isEmpty());
      } else if (updated == null) {
        mark(available(old) ? State.UPDATE_CANDIDATE : State.NEEDS_POD, wanted);
      } else if (available(updated) || !Pods.ready(old)) {
        surplus.add(old);
      } else {
        states.add(State.USES_BUDGET);
      }
    }

    boolean available(Pod pod) {
      return revision.availableAt(pod).filter(time -> !time.isAfter(now)).isPresent();
    }

    void mark(State state, boolean holds) {
      if (holds) {
        states.add(state);
      }
    }
  }
}
