package io.hollowmark.explain;

import com.google.common.collect.ListMultimap;
import com.google.common.collect.MultimapBuilder;
import io.hollowmark.explain.workload.Humanize;
import io.hollowmark.k8s.apps.v1.DaemonSet;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.NodeAffinity;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.placement.DaemonPlacement;
import io.hollowmark.kube.placement.NodeFit;
import io.hollowmark.kube.placement.NodeMatching;
import io.hollowmark.kube.placement.Taints;
import io.hollowmark.kube.wire.ToJson;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;

/** No node is eligible for a DaemonSet. */
public final class NoEligibleNodes {
  static final String CAUSE = "no-eligible-nodes";

  private NoEligibleNodes() {}

  static Optional<Finding> find(Workload workload, IndexedSnapshot cluster) {
    if (!(workload.object() instanceof DaemonSet set)
        || !workload.rollout().observed()
        || workload.rollout().wanted() > 0) {
      return Optional.empty();
    }
    PodSpec pod = new DaemonPlacement(set).spec();
    Collection<Node> nodes = cluster.snapshot().all(Kinds.NODE);
    List<String> matching =
        nodes.stream()
            .filter(node -> NodeMatching.matches(pod, node))
            .map(node -> node.getMetadata().getName())
            .toList();
    if (!matching.isEmpty()
        && nodes.stream()
            .filter(node -> NodeMatching.matches(pod, node))
            .allMatch(DeadNodes::dead)) {
      return Optional.of(
          new Finding(
              "dead-nodes",
              workload.ref().toString(),
              0,
              matching,
              "Every node that it could run on is not Ready, so it wants no pod.",
              DeadNodes.NO_NODE_ADVICE));
    }
    return nodes.stream().anyMatch(node -> exclusionReason(pod, node).isEmpty())
        ? Optional.empty()
        : Optional.of(
            new Finding(
                CAUSE,
                workload.ref().toString(),
                0,
                List.of(),
                "desiredNumberScheduled is 0. "
                    + (nodes.isEmpty()
                        ? "No node is known, and it asks for " + describeSelector(pod) + "."
                        : String.join(" ", leftOut(pod, nodes))),
                cluster.snapshot().has(Kinds.NODE) ? advice(pod, cluster.nodes()) : ""));
  }

  /** For a pod that no node is eligible for. */
  static String advice(PodSpec pod, NodeIndex nodes) {
    List<Node> matching = nodes.matching(pod);
    if (matching.isEmpty()) {
      return nodes.matching(PodSpec.getDefaultInstance()).isEmpty()
          ? "Add nodes."
          : "Correct the node selector or affinity, or label or add nodes that match it.";
    }
    if (!pod.getNodeName().isEmpty()) {
      return "Correct nodeName, or take it out.";
    }
    if (!NodeFit.toleratesCordon(pod)
        && matching.stream().anyMatch(node -> node.getSpec().getUnschedulable())) {
      return "Uncordon the nodes once their maintenance is done, or add nodes.";
    }
    return matching.stream()
            .flatMap(node -> Taints.barring(node, pod.getTolerationsList()).stream())
            .anyMatch(taint -> taint.getKey().startsWith("node.kubernetes.io/"))
        ? "Mend the condition that the nodes' taint stands for, or add nodes."
        : "Give it a toleration if it is meant for these nodes, or add nodes without the taint.";
  }

  /** One sentence for each reason why some of these nodes cannot take the pod. */
  public static List<String> leftOut(PodSpec pod, Collection<Node> nodes) {
    ListMultimap<String, String> byReason =
        MultimapBuilder.linkedHashKeys().arrayListValues().build();
    String mismatch = "not matching " + describeSelector(pod);
    nodes.forEach(
        node ->
            exclusionReason(pod, node)
                .ifPresent(
                    reason ->
                        byReason.put(
                            reason.isEmpty() ? mismatch : reason, node.getMetadata().getName())));
    return byReason.asMap().entrySet().stream()
        .map(
            group ->
                Humanize.count(group.getValue().size(), "node")
                    + " left out for "
                    + group.getKey()
                    + ": "
                    + Humanize.some(group.getValue())
                    + ".")
        .toList();
  }

  /**
   * Why the node is not eligible: a taint's description, or the empty string if its labels do not
   * match.
   */
  private static Optional<String> exclusionReason(PodSpec pod, Node node) {
    return NodeMatching.matches(pod, node)
        ? Taints.barring(node, pod.getTolerationsList())
            .map(taint -> "the taint " + Taints.describe(taint))
        : Optional.of("");
  }

  private static String describeSelector(PodSpec pod) {
    List<String> parts = new ArrayList<>();
    if (pod.getNodeSelectorCount() > 0) {
      parts.add(
          "the nodeSelector " + io.hollowmark.kube.select.Selector.of(pod.getNodeSelectorMap()));
    }
    NodeAffinity affinity = pod.getAffinity().getNodeAffinity();
    if (affinity.hasRequiredDuringSchedulingIgnoredDuringExecution()) {
      parts.add(
          "the node affinity "
              + ToJson.message(affinity.getRequiredDuringSchedulingIgnoredDuringExecution())
                  .path("nodeSelectorTerms"));
    }
    return parts.isEmpty() ? "any node" : String.join(" and ", parts);
  }
}
