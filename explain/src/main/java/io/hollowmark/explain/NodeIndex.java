package io.hollowmark.explain;

import com.google.common.collect.ListMultimap;
import com.google.common.collect.Multimaps;
import io.hollowmark.explain.snapshot.Snapshot;
import io.hollowmark.explain.workload.Ref;
import io.hollowmark.k8s.core.v1.Affinity;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.NodeSelector;
import io.hollowmark.k8s.core.v1.NodeSelectorTerm;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.placement.NodeFit;
import io.hollowmark.kube.placement.NodeMatching;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * A snapshot's nodes, by name and by the pods that they are eligible for. Each is built when first
 * asked for.
 */
final class NodeIndex {
  private final Snapshot snapshot;
  private final ListMultimap<String, Pod> podsByNode;
  private final Map<String, NodeInfo> byName = new LinkedHashMap<>();
  private final Map<String, ListMultimap<String, Node>> byLabel = new LinkedHashMap<>();
  private final Map<PodSpec, List<Node>> matching = new LinkedHashMap<>();
  private final Map<PodSpec, List<Node>> eligible = new LinkedHashMap<>();

  /**
   * @param counted which of the pods that have not finished hold room on their nodes
   */
  NodeIndex(Snapshot snapshot, Predicate<Pod> counted) {
    this.snapshot = snapshot;
    podsByNode =
        Multimaps.index(
            snapshot.all(Kinds.POD).stream()
                .filter(pod -> !Pods.finished(pod) && counted.test(pod))
                .iterator(),
            pod -> pod.getSpec().getNodeName());
  }

  /** The part of a spec that decides which nodes are eligible. Replicas share it. */
  static PodSpec constraints(PodSpec pod) {
    return PodSpec.newBuilder()
        .setNodeName(pod.getNodeName())
        .putAllNodeSelector(pod.getNodeSelectorMap())
        .setAffinity(Affinity.newBuilder().setNodeAffinity(pod.getAffinity().getNodeAffinity()))
        .addAllTolerations(pod.getTolerationsList())
        .build();
  }

  Optional<NodeInfo> find(String name) {
    return snapshot.find(Kinds.NODE, "", name).map(this::info);
  }

  NodeInfo info(Node node) {
    return byName.computeIfAbsent(
        node.getMetadata().getName(),
        name -> {
          NodeInfo info = new NodeInfo(node);
          podsByNode.get(name).forEach(pod -> info.add(new PodDemands(ownerOf(pod), pod)));
          return info;
        });
  }

  /** The nodes whose labels suit the pod. */
  List<Node> matching(PodSpec pod) {
    return matching.computeIfAbsent(
        constraints(pod),
        key ->
            snapshot.all(Kinds.NODE).stream()
                .filter(node -> NodeMatching.matches(key, node))
                .toList());
  }

  /** The nodes that the pod may go to if they have room. */
  List<Node> eligible(PodSpec pod) {
    return eligible.computeIfAbsent(
        constraints(pod),
        key -> matching(key).stream().filter(node -> NodeFit.eligible(key, node)).toList());
  }

  /** The nodes that a volume's affinity allows. A term that lists values looks only at those. */
  List<Node> selectedBy(NodeSelector selector) {
    Map<String, Node> found = new LinkedHashMap<>();
    for (NodeSelectorTerm term : selector.getNodeSelectorTermsList()) {
      term.getMatchExpressionsList().stream()
          .filter(each -> each.getOperator().equals("In"))
          .findFirst()
          .map(
              in ->
                  in.getValuesList().stream()
                      .flatMap(
                          value ->
                              byLabel
                                  .computeIfAbsent(
                                      in.getKey(),
                                      key ->
                                          Multimaps.index(
                                              snapshot.all(Kinds.NODE),
                                              node ->
                                                  node.getMetadata().getLabelsOrDefault(key, "")))
                                  .get(value)
                                  .stream()))
          .orElseGet(() -> snapshot.all(Kinds.NODE).stream())
          .filter(node -> NodeMatching.matches(term, node))
          .forEach(node -> found.put(node.getMetadata().getName(), node));
    }
    return List.copyOf(found.values());
  }

  /** A Deployment rather than its ReplicaSet, even if the snapshot lacks either. */
  private Ref ownerOf(Pod pod) {
    Ref owner = Workload.ownerOf(pod, snapshot);
    return owner.is(Kinds.REPLICA_SET) ? Ref.ownerOf(pod) : owner;
  }
}
