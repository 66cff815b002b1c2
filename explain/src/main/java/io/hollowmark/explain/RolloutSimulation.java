package io.hollowmark.explain;

import com.google.protobuf.Message;
import io.hollowmark.explain.snapshot.Snapshot;
import io.hollowmark.explain.workload.Humanize;
import io.hollowmark.k8s.apps.v1.DaemonSet;
import io.hollowmark.k8s.apps.v1.Deployment;
import io.hollowmark.k8s.apps.v1.ReplicaSet;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.ReplicationController;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Pods;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Plays workloads' rollouts on a {@link SchedulingSimulation}, and reports those that run out of
 * room.
 */
final class RolloutSimulation {
  private final Snapshot snapshot;
  private final SchedulingSimulation scheduler;

  RolloutSimulation(Snapshot snapshot, SchedulingSimulation scheduler) {
    this.snapshot = snapshot;
    this.scheduler = scheduler;
  }

  /** Returns a finding for each different reason why nodes have no room for the daemon pod. */
  List<Finding> roll(DaemonSet set, PodDemands pod) {
    List<Node> eligible = scheduler.nodes().eligible(pod.spec());
    boolean surges = UpdateStrategy.of(set, eligible.size()).orElseThrow().maxSurge() > 0;
    List<SchedulingSimulation.Placed> old = scheduler.oldPods(pod.owner());
    // Even with maxSurge, an old pod that is not Ready is deleted first.
    old.stream()
        .filter(each -> !surges || !Pods.ready(each.pod().pod()))
        .forEach(scheduler::remove);
    Map<String, NavigableMap<String, Shortage>> fullByAdvice = new LinkedHashMap<>();
    for (Node node : eligible) {
      NodeInfo info = scheduler.nodes().info(node);
      if (!scheduler.placeOn(pod, info)) {
        Shortage shortage = Shortage.of(info, pod).orElseThrow();
        fullByAdvice
            .computeIfAbsent(shortage.advice(), advice -> new TreeMap<>())
            .put(info.name(), shortage);
      }
    }
    old.forEach(scheduler::remove);
    return fullByAdvice.values().stream()
        .map(
            full ->
                new Finding(
                    Unschedulable.CAUSE,
                    pod.owner().toString(),
                    full.size(),
                    List.copyOf(full.keySet()),
                    "%d of its %s would have no room for it, such as %s. %s"
                        .formatted(
                            full.size(),
                            Humanize.count(eligible.size(), "node"),
                            full.firstKey(),
                            full.firstEntry().getValue().evidence()),
                    full.firstEntry().getValue().advice()))
        .toList();
  }

  /** For any workload but a DaemonSet. */
  Optional<Finding> roll(Message workload, PodDemands pod, int replicas) {
    Deque<SchedulingSimulation.Placed> old = new ArrayDeque<>(scheduler.oldPods(pod.owner()));
    int wanted = replicas;
    if (workload instanceof ReplicaSet || workload instanceof ReplicationController) {
      // These keep the pods that they have.
      wanted -= old.size();
      old.clear();
    }
    int mustStay =
        replicas
            - UpdateStrategy.of(workload, replicas)
                .map(UpdateStrategy::maxUnavailable)
                .orElse(replicas);
    int placed = 0;
    for (; placed < wanted; placed++) {
      while (!old.isEmpty() && old.size() + placed > mustStay) {
        scheduler.remove(old.remove());
      }
      if (!scheduler.place(pod, pod.spec())) {
        break;
      }
    }
    if (placed >= wanted) {
      old.forEach(scheduler::remove);
      return Optional.empty();
    }
    List<Node> eligible = scheduler.nodes().eligible(pod.spec());
    if (eligible.isEmpty()) {
      return Optional.of(
          finding(
              pod,
              wanted,
              "No node is eligible for its pods. "
                  + String.join(" ", NoEligibleNodes.leftOut(pod.spec(), snapshot.all(Kinds.NODE))),
              NoEligibleNodes.advice(pod.spec(), scheduler.nodes())));
    }
    NodeInfo roomiest =
        eligible.stream()
            .map(scheduler.nodes()::info)
            .max(
                Comparator.<NodeInfo>comparingInt(node -> -node.insufficient(pod).size())
                    .thenComparingLong(
                        node -> node.allocatable().milliCpu() - node.requested().milliCpu()))
            .orElseThrow();
    Shortage shortage = Shortage.of(roomiest, pod).orElseThrow();
    String example = " Take " + roomiest.name() + ". " + shortage.evidence();
    int stalledAt = placed;
    // Whether the old pods are all that is in the way shows once they are gone.
    old.forEach(scheduler::remove);
    while (placed < wanted && scheduler.place(pod, pod.spec())) {
      placed++;
    }
    return Optional.of(
        placed == wanted && workload instanceof Deployment
            ? finding(
                pod,
                wanted - stalledAt,
                "A rollout would stall: its old pods stay until a surge pod is Ready, and no node has room for that pod."
                    + example,
                "Set maxSurge to 0 and maxUnavailable to "
                    + (replicas - mustStay + 1)
                    + " or more, so that old pods go first and fewer serve meanwhile. Or add a node.")
            : finding(
                pod,
                wanted - (placed == wanted ? stalledAt : placed),
                "Only "
                    + (placed == wanted ? stalledAt : placed)
                    + " of its "
                    + Humanize.count(wanted, "new pod")
                    + " would find room."
                    + example,
                shortage.advice()));
  }

  private static Finding finding(PodDemands pod, int count, String evidence, String advice) {
    return new Finding(
        Unschedulable.CAUSE, pod.owner().toString(), count, List.of(), evidence, advice);
  }
}
