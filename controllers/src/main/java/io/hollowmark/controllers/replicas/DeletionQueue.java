package io.hollowmark.controllers.replicas;

import com.google.common.collect.Iterables;
import io.hollowmark.client.informer.Informer;
import io.hollowmark.controllers.ownership.ControllerRefManager;
import io.hollowmark.controllers.ownership.DeletionRank;
import io.hollowmark.controllers.ownership.ReplicaCounts;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.ObjectMetas;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/**
 * The active pods of a ReplicaSet that shrinks, in the order of their deletion. A pod's rank
 * depends on the other pods of its node, so a change ranks that node's pods again, and no others.
 */
final class DeletionQueue {
  private final String ownerUid;
  private final Informer<Pod> pods;
  private final Informer.Index<Pod> podsByNode;
  private final NavigableSet<DeletionRank> order = new TreeSet<>();
  private final Map<String, DeletionRank> ranks = new LinkedHashMap<>();
  private Set<String> changedPods = new LinkedHashSet<>();
  private Set<String> changedNodes = new LinkedHashSet<>();

  DeletionQueue(String ownerUid, Informer<Pod> pods, Informer.Index<Pod> podsByNode) {
    this.ownerUid = ownerUid;
    this.pods = pods;
    this.podsByNode = podsByNode;
  }

  /** A pod of this ReplicaSet, or of another of its Deployment, has changed. */
  void changed(Pod pod) {
    if (owner(pod).equals(ownerUid)) {
      changedPods.add(ObjectMetas.key(pod));
    }
    changedNodes.add(pod.getSpec().getNodeName());
  }

  /**
   * @param siblings the uids of the ReplicaSets of the same Deployment
   */
  List<Pod> first(int count, Set<String> siblings) {
    for (String key : changedPods) {
      Optional.ofNullable(ranks.remove(key)).ifPresent(order::remove);
      Pod pod = pods.get(key);
      if (pod != null && ReplicaCounts.active(pod)) {
        rank(pod, 0);
      }
    }
    for (String node : changedNodes) {
      List<Pod> related =
          podsByNode.get(node).stream()
              .filter(pod -> siblings.contains(owner(pod)) && ReplicaCounts.active(pod))
              .toList();
      related.forEach(pod -> rank(pod, related.size()));
    }
    changedPods = new LinkedHashSet<>();
    changedNodes = new LinkedHashSet<>();
    List<Pod> first = new ArrayList<>();
    Iterables.limit(order, count).forEach(rank -> first.add(rank.pod()));
    return first;
  }

  private void rank(Pod pod, int siblingsOnNode) {
    if (owner(pod).equals(ownerUid)) {
      DeletionRank rank = DeletionRank.of(pod, siblingsOnNode);
      Optional.ofNullable(ranks.put(ObjectMetas.key(pod), rank)).ifPresent(order::remove);
      order.add(rank);
    }
  }

  private static String owner(Pod pod) {
    return ControllerRefManager.controllerUid().apply(pod);
  }
}
