package io.hollowmark.cluster;

import static java.util.Comparator.comparingInt;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toCollection;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.LinkedHashMultiset;
import com.google.common.collect.Maps;
import com.google.common.collect.Multiset;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.Taint;
import io.hollowmark.k8s.quantity.Quantity;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.object.HollowLabels;
import io.hollowmark.kube.object.WellKnownLabels;
import io.hollowmark.node.NodePool;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Makes node pools with the same shapes as a real cluster's nodes. Names and addresses are never
 * copied.
 */
public final class CopiedPools {
  /** What belongs to one machine, or to an earlier run, and would make a pool of each node. */
  private static final Set<String> OWN_LABELS =
      ImmutableSet.of(
          WellKnownLabels.HOSTNAME, HollowLabels.NODE, HollowLabels.RUN, HollowLabels.HOLDER);

  /** Taints that follow a node's state, which a controller sets and lifts. */
  private static final List<String> PASSING_TAINTS =
      List.of(
          "node.kubernetes.io/",
          "node.cloudprovider.kubernetes.io/",
          "ToBeDeletedByClusterAutoscaler",
          "DeletionCandidateOfClusterAutoscaler");

  private record Shape(
      Map<String, Quantity> allocatable, Map<String, String> labels, List<Taint> taints) {}

  private CopiedPools() {}

  /**
   * One pool for each shape of node. Their sizes keep their proportions, and add up to the total.
   */
  public static List<NodePool> of(Collection<Node> nodes, NodePool template, int total) {
    if (total < 0) {
      throw new BadInput("the number of nodes cannot be negative");
    }
    Multiset<Shape> shapes =
        nodes.stream()
            .map(node -> shape(node, template))
            .collect(toCollection(LinkedHashMultiset::create));
    List<NodePool> pools = new ArrayList<>();
    long before = 0;
    for (Multiset.Entry<Shape> entry : shapes.entrySet()) {
      Shape shape = requireNonNull(entry.getElement());
      long upTo = before + entry.getCount();
      String prefix =
          shapes.elementSet().size() == 1
              ? template.prefix()
              : template.prefix() + "-" + pools.size();
      pools.add(
          template
              .shaped(prefix, shape.allocatable(), shape.labels(), shape.taints())
              .withCount((int) (upTo * total / nodes.size() - before * total / nodes.size())));
      before = upTo;
    }
    return pools;
  }

  /** One pool for all the nodes, which grows by their most common shape. */
  public static NodePool commonest(Collection<Node> nodes, NodePool template) {
    NodePool most =
        Collections.max(of(nodes, template, nodes.size()), comparingInt(NodePool::count));
    return template
        .shaped(template.prefix(), most.allocatable(), most.labels(), most.taints())
        .withCount(nodes.size());
  }

  /** Those that a new node of its kind would have too. */
  public static List<Taint> lastingTaints(Node node) {
    return node.getSpec().getTaintsList().stream()
        .filter(taint -> PASSING_TAINTS.stream().noneMatch(taint.getKey()::startsWith))
        .toList();
  }

  private static Shape shape(Node node, NodePool template) {
    Map<String, Quantity> allocatable = new LinkedHashMap<>(template.allocatable());
    allocatable.putAll(node.getStatus().getAllocatableMap());
    Map<String, String> labels =
        new LinkedHashMap<>(
            Maps.filterKeys(node.getMetadata().getLabelsMap(), key -> !OWN_LABELS.contains(key)));
    labels.putAll(template.labels());
    Map<String, Taint> taints = new TreeMap<>();
    Stream.concat(lastingTaints(node).stream(), template.taints().stream())
        .forEach(
            taint ->
                taints.put(
                    taint.getKey() + ":" + taint.getEffect(),
                    taint.toBuilder().clearTimeAdded().build()));
    return new Shape(allocatable, labels, List.copyOf(taints.values()));
  }
}
