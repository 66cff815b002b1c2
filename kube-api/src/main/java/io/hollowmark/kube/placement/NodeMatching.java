package io.hollowmark.kube.placement;

import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.NodeAffinity;
import io.hollowmark.k8s.core.v1.NodeSelector;
import io.hollowmark.k8s.core.v1.NodeSelectorRequirement;
import io.hollowmark.k8s.core.v1.NodeSelectorTerm;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.kube.select.Requirement;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Matches a pod's node selector and required node affinity against a node. */
public final class NodeMatching {
  private static final String NAME_FIELD = "metadata.name";

  private NodeMatching() {}

  public static boolean matches(PodSpec pod, Node node) {
    Map<String, String> labels = node.getMetadata().getLabelsMap();
    for (Map.Entry<String, String> wanted : pod.getNodeSelectorMap().entrySet()) {
      if (!wanted.getValue().equals(labels.get(wanted.getKey()))) {
        return false;
      }
    }
    NodeAffinity affinity = pod.getAffinity().getNodeAffinity();
    return !affinity.hasRequiredDuringSchedulingIgnoredDuringExecution()
        || matches(affinity.getRequiredDuringSchedulingIgnoredDuringExecution(), node);
  }

  public static boolean matches(NodeSelector selector, Node node) {
    return selector.getNodeSelectorTermsList().stream().anyMatch(term -> matches(term, node));
  }

  /** An empty term matches no node. */
  public static boolean matches(NodeSelectorTerm term, Node node) {
    for (NodeSelectorRequirement label : term.getMatchExpressionsList()) {
      if (!accepts(label, node.getMetadata().getLabelsMap().get(label.getKey()))) {
        return false;
      }
    }
    for (NodeSelectorRequirement field : term.getMatchFieldsList()) {
      if (!accepts(field, field.getKey().equals(NAME_FIELD) ? node.getMetadata().getName() : "")) {
        return false;
      }
    }
    return term.getMatchExpressionsCount() + term.getMatchFieldsCount() > 0;
  }

  /**
   * The only nodes that the pod's affinity allows, when every term names nodes, as a daemon pod's
   * does.
   */
  public static Optional<Set<String>> namedNodes(PodSpec pod) {
    List<NodeSelectorTerm> terms =
        pod.getAffinity()
            .getNodeAffinity()
            .getRequiredDuringSchedulingIgnoredDuringExecution()
            .getNodeSelectorTermsList();
    Set<String> names = new LinkedHashSet<>();
    for (NodeSelectorTerm term : terms) {
      List<NodeSelectorRequirement> naming =
          term.getMatchFieldsList().stream()
              .filter(
                  field -> field.getKey().equals(NAME_FIELD) && field.getOperator().equals("In"))
              .toList();
      if (naming.isEmpty()) {
        return Optional.empty();
      }
      naming.get(0).getValuesList().stream()
          .filter(name -> naming.stream().allMatch(field -> field.getValuesList().contains(name)))
          .forEach(names::add);
    }
    return terms.isEmpty() ? Optional.empty() : Optional.of(names);
  }

  /** The affinity that allows one node alone. */
  public static NodeSelector only(String node) {
    return NodeSelector.newBuilder()
        .addNodeSelectorTerms(
            NodeSelectorTerm.newBuilder()
                .addMatchFields(
                    NodeSelectorRequirement.newBuilder()
                        .setKey(NAME_FIELD)
                        .setOperator("In")
                        .addValues(node)))
        .build();
  }

  private static boolean accepts(NodeSelectorRequirement wanted, @Nullable String value) {
    return new Requirement(
            wanted.getKey(),
            Requirement.Operator.named(wanted.getOperator()),
            wanted.getValuesList())
        .accepts(value);
  }
}
