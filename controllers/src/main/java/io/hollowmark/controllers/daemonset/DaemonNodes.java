package io.hollowmark.controllers.daemonset;

import com.google.common.primitives.Ints;
import io.hollowmark.controllers.daemonset.DaemonNode.State;
import io.hollowmark.k8s.apps.v1.DaemonSetStatus;
import io.hollowmark.k8s.core.v1.Pod;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * The nodes of one DaemonSet, filed by state, so that a plan costs what it does and not the size of
 * the cluster.
 */
final class DaemonNodes {
  /** Upstream's limit on the pods that one reconcile creates, and on those that it deletes. */
  private static final int BURST = 250;

  /** What a DaemonSet needs next. Planning does no I/O: the controller carries the plan out. */
  record Plan(List<String> createOn, List<Pod> delete) {}

  private final DaemonSetRevision revision;
  private final Map<State, Map<String, DaemonNode>> byState = new EnumMap<>(State.class);

  DaemonNodes(DaemonSetRevision revision) {
    this.revision = revision;
  }

  DaemonSetRevision revision() {
    return revision;
  }

  void put(String node, DaemonNode daemonNode) {
    for (State state : State.values()) {
      if (daemonNode.states().contains(state)) {
        with(state).put(node, daemonNode);
      } else {
        with(state).remove(node);
      }
    }
  }

  /**
   * As upstream, a reconcile first gives nodes their pods and removes the surplus. It takes the
   * next step of a rolling update only when there is none of that to do.
   *
   * @param mayDelete false for a failed pod whose node is in back-off
   */
  Plan plan(Predicate<Pod> mayDelete) {
    List<String> create = with(State.NEEDS_POD).keySet().stream().limit(BURST).toList();
    List<Pod> delete =
        with(State.HAS_SURPLUS).values().stream()
            .flatMap(daemonNode -> daemonNode.surplus().stream())
            .filter(mayDelete)
            .limit(BURST)
            .toList();
    return create.isEmpty() && delete.isEmpty() && revision.rolls()
        ? rollingUpdate()
        : new Plan(create, delete);
  }

  private Plan rollingUpdate() {
    int desired = count(State.DESIRED);
    int budget =
        (revision.surges() ? revision.maxSurge(desired) : revision.maxUnavailable(desired))
            - count(State.USES_BUDGET);
    Stream<Map.Entry<String, DaemonNode>> next =
        with(State.UPDATE_CANDIDATE).entrySet().stream()
            .limit(Ints.constrainToRange(budget, 0, BURST));
    return revision.surges()
        ? new Plan(next.map(Map.Entry::getKey).toList(), List.of())
        : new Plan(
            List.of(), next.flatMap(daemonNode -> daemonNode.getValue().old().stream()).toList());
  }

  DaemonSetStatus.Builder status(DaemonSetStatus before) {
    return before.toBuilder()
        .setDesiredNumberScheduled(count(State.DESIRED))
        .setCurrentNumberScheduled(count(State.SCHEDULED))
        .setNumberMisscheduled(count(State.MISSCHEDULED))
        .setNumberReady(count(State.READY))
        .setNumberAvailable(count(State.AVAILABLE))
        .setNumberUnavailable(count(State.DESIRED) - count(State.AVAILABLE))
        .setUpdatedNumberScheduled(count(State.UPDATED));
  }

  private int count(State state) {
    return with(state).size();
  }

  private Map<String, DaemonNode> with(State state) {
    return byState.computeIfAbsent(state, unused -> new LinkedHashMap<>());
  }
}
