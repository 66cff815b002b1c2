package io.hollowmark.explain;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import io.hollowmark.explain.snapshot.Snapshot;
import io.hollowmark.explain.workload.Ref;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Pods;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiPredicate;

/**
 * Places pods that do not exist yet on a snapshot's nodes, one after another, preempting as the
 * scheduler would. It spreads them over the nodes in turn instead of scoring, so it tells whether
 * pods fit, not where they would go.
 */
final class SchedulingSimulation {
  record Placed(PodDemands pod, NodeInfo node) {}

  record Preemption(PodDemands victim, NodeInfo node, Ref preemptor) {}

  private final NodeIndex nodes;
  private final ListMultimap<Ref, Placed> existing = ArrayListMultimap.create();
  private final List<Preemption> preemptions = new ArrayList<>();
  private final Set<PodDemands> gone = new LinkedHashSet<>();
  private int nextNode;

  SchedulingSimulation(Snapshot snapshot) {
    nodes = new NodeIndex(snapshot, pod -> !Pods.terminating(pod));
    snapshot.all(Kinds.NODE).stream()
        .map(nodes::info)
        .forEach(
            node -> node.pods().forEach(pod -> existing.put(pod.owner(), new Placed(pod, node))));
  }

  NodeIndex nodes() {
    return nodes;
  }

  /** The workload's pods from the snapshot that are still there. */
  List<Placed> oldPods(Ref workload) {
    return existing.get(workload).stream().filter(each -> !gone.contains(each.pod())).toList();
  }

  /** Counts a pod that is taken to be there already. */
  void assume(PodDemands pod, NodeInfo node) {
    node.add(pod);
    existing.put(pod.owner(), new Placed(pod, node));
  }

  void remove(Placed placed) {
    placed.node().remove(placed.pod());
    gone.add(placed.pod());
  }

  /** In order. The list grows as more pods are placed. */
  List<Preemption> preemptions() {
    return Collections.unmodifiableList(preemptions);
  }

  /** Places the pod on any eligible node, and says whether there was one with room. */
  boolean place(PodDemands pod, PodSpec constraints) {
    List<Node> eligible = nodes.eligible(constraints);
    return placeOnAny(pod, eligible, this::bind) || placeOnAny(pod, eligible, this::preempt);
  }

  boolean placeOn(PodDemands pod, NodeInfo node) {
    return bind(pod, node) || preempt(pod, node);
  }

  private boolean placeOnAny(
      PodDemands pod, List<Node> eligible, BiPredicate<PodDemands, NodeInfo> attempt) {
    for (int tried = 0; tried < eligible.size(); tried++) {
      nextNode = (nextNode + 1) % eligible.size();
      if (attempt.test(pod, nodes.info(eligible.get(nextNode)))) {
        return true;
      }
    }
    return false;
  }

  private boolean bind(PodDemands pod, NodeInfo node) {
    boolean fits = node.fits(pod);
    if (fits) {
      node.add(pod);
    }
    return fits;
  }

  private boolean preempt(PodDemands pod, NodeInfo node) {
    List<PodDemands> victims = node.victimsOf(pod);
    for (PodDemands victim : victims) {
      remove(new Placed(victim, node));
      // An old pod of the same workload was about to go anyway.
      if (!victim.owner().equals(pod.owner())) {
        preemptions.add(new Preemption(victim, node, pod.owner()));
      }
    }
    return !victims.isEmpty() && bind(pod, node);
  }
}
