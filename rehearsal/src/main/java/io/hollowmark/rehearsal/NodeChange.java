package io.hollowmark.rehearsal;

import static java.util.Comparator.comparingInt;

import com.google.common.collect.Multimaps;
import io.hollowmark.cluster.CopiedPools;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.object.Nodes;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.object.WellKnownLabels;
import io.hollowmark.kube.placement.Amounts;
import io.hollowmark.kube.select.Selector;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;

/**
 * What a change does to nodes. Each is given by its name, or by a label selector.
 *
 * @param add how many nodes join that are like the first one of each choice; an empty choice stands
 *     for the most common kind of node
 */
public record NodeChange(List<String> cordon, List<String> drain, Map<String, Integer> add) {
  public static final NodeChange NONE = new NodeChange(List.of(), List.of(), Map.of());

  public boolean isEmpty() {
    return equals(NONE);
  }

  /** The names of the chosen nodes, in the order of the choices. */
  static List<String> names(List<String> choices, List<Node> nodes) {
    return choices.stream()
        .flatMap(choice -> chosen(choice, nodes).stream())
        .map(ObjectMetas::key)
        .distinct()
        .toList();
  }

  private static List<Node> chosen(String choice, List<Node> nodes) {
    boolean byLabels = choice.contains("=") || choice.contains("(");
    Selector selector = byLabels ? Selector.parseLabels(choice) : Selector.EVERYTHING;
    List<Node> found =
        nodes.stream()
            .filter(
                node ->
                    byLabels
                        ? selector.matches(node.getMetadata().getLabelsMap())
                        : node.getMetadata().getName().equals(choice.replaceFirst("^nodes?/", "")))
            .toList();
    if (found.isEmpty()) {
      throw new BadInput(
          "the cluster has no node "
              + (byLabels ? "with the labels " + choice : "named \"" + choice + "\""));
    }
    return found;
  }

  /** The Nodes that join. */
  List<Node> added(List<Node> nodes) {
    List<Node> added = new ArrayList<>();
    add.forEach(
        (choice, count) -> {
          List<Node> alike = choice.isEmpty() ? commonest(nodes) : chosen(choice, nodes);
          Node model = alike.stream().filter(Nodes::ready).findFirst().orElse(alike.get(0));
          for (int i = 0; i < count; i++) {
            added.add(like(model, "added-node-" + added.size()));
          }
        });
    return added;
  }

  private static List<Node> commonest(List<Node> nodes) {
    return Collections.max(
        Multimaps.asMap(
                Multimaps.index(
                    nodes,
                    node ->
                        List.of(
                            Amounts.of(node.getStatus().getAllocatableMap()).milliCpu(),
                            CopiedPools.lastingTaints(node))))
            .values(),
        comparingInt(List::size));
  }

  /** A healthy machine that has pulled no image yet. */
  private static Node like(Node model, String name) {
    Node.Builder node = Node.newBuilder();
    node.getMetadataBuilder()
        .setName(name)
        .putAllLabels(model.getMetadata().getLabelsMap())
        .putLabels(WellKnownLabels.HOSTNAME, name);
    node.getSpecBuilder().addAllTaints(CopiedPools.lastingTaints(model));
    node.getStatusBuilder()
        .putAllCapacity(model.getStatus().getCapacityMap())
        .putAllAllocatable(model.getStatus().getAllocatableMap())
        .setNodeInfo(model.getStatus().getNodeInfo());
    return node.build();
  }
}
