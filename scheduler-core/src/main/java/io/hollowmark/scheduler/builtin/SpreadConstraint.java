package io.hollowmark.scheduler.builtin;

import com.google.common.collect.Maps;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.k8s.core.v1.TopologySpreadConstraint;
import io.hollowmark.k8s.meta.v1.LabelSelector;
import io.hollowmark.kube.placement.NodeMatching;
import io.hollowmark.kube.placement.Taints;
import io.hollowmark.kube.select.Requirement;
import io.hollowmark.kube.select.Selector;
import io.hollowmark.scheduler.plugin.ClusterHandle;
import io.hollowmark.scheduler.plugin.Cohort;
import io.hollowmark.scheduler.plugin.NodeView;
import io.hollowmark.scheduler.plugin.PodView;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ObjIntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * One topology spread constraint of one pod, ready to count. With no selector it matches no pod.
 */
record SpreadConstraint(
    PodView owner,
    PodSpec spec,
    String key,
    int maxSkew,
    int minDomains,
    @Nullable Selector selector,
    boolean honorsAffinity,
    boolean honorsTaints) {
  static SpreadConstraint of(
      PodView owner, TopologySpreadConstraint constraint, @Nullable Selector selector) {
    PodSpec spec = owner.spec();
    return new SpreadConstraint(
        owner,
        spec,
        constraint.getTopologyKey().intern(),
        constraint.getMaxSkew(),
        Math.max(1, constraint.getMinDomains()),
        selector,
        !constraint.getNodeAffinityPolicy().equals("Ignore") && NodeAffinity.selective(spec),
        constraint.getNodeTaintsPolicy().equals("Honor"));
  }

  /** From a pod's own constraint. */
  static SpreadConstraint of(PodView owner, TopologySpreadConstraint constraint) {
    LabelSelector.Builder selector = constraint.getLabelSelector().toBuilder();
    selector.putAllMatchLabels(
        Maps.filterKeys(owner.labels(), constraint.getMatchLabelKeysList()::contains));
    return of(
        owner, constraint, constraint.hasLabelSelector() ? Selector.of(selector.build()) : null);
  }

  boolean selectsOwner() {
    return selector != null && selector.matches(owner.labels());
  }

  /** As upstream, an empty selector counts nothing. */
  boolean counts(PodView pod) {
    return selector != null
        && !selector.requirements().isEmpty()
        && !pod.terminating()
        && pod.namespace().equals(owner.namespace())
        && selector.matches(pod.labels());
  }

  /** Whether the node's domain and pods are taken into account. */
  boolean includes(NodeView node) {
    return (!honorsAffinity || NodeMatching.matches(spec, node.node()))
        && (!honorsTaints || Taints.barring(node.node(), spec.getTolerationsList()).isEmpty());
  }

  /**
   * Passes each node that holds pods that count, with their number. A node may come more than once.
   */
  void forEachHolder(ClusterHandle cluster, ObjIntConsumer<NodeView> action) {
    counted(cluster).forEach(cohort -> cohort.forEachNode(action));
  }

  List<Cohort> counted(ClusterHandle cluster) {
    List<Cohort> counted = new ArrayList<>();
    for (Cohort cohort : candidates(cluster)) {
      if (counts(cohort.sample())) {
        counted.add(cohort);
      }
    }
    return counted;
  }

  private Iterable<Cohort> candidates(ClusterHandle cluster) {
    for (Requirement each : selector == null ? List.<Requirement>of() : selector.requirements()) {
      if (each.operator() == Requirement.Operator.IN && each.values().size() == 1) {
        return cluster.cohortsIn(owner.namespace(), each.key(), each.values().get(0));
      }
    }
    return cluster.cohortsIn(owner.namespace());
  }

  static boolean hasAllKeys(NodeView node, List<SpreadConstraint> rules) {
    for (SpreadConstraint rule : rules) {
      if (node.label(rule.key) == null) {
        return false;
      }
    }
    return true;
  }
}
