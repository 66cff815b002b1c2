package io.hollowmark.kube.object;

import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.NodeCondition;
import java.util.Optional;

/** Questions about a node's state that every component asks. */
public final class Nodes {
  private Nodes() {}

  public static Optional<NodeCondition> condition(Node node, String type) {
    for (NodeCondition condition : node.getStatus().getConditionsList()) {
      if (condition.getType().equals(type)) {
        return Optional.of(condition);
      }
    }
    return Optional.empty();
  }

  /** Empty for a node in no zone. */
  public static String zone(Node node) {
    return node.getMetadata().getLabelsOrDefault(WellKnownLabels.ZONE, "");
  }

  public static boolean ready(Node node) {
    return condition(node, "Ready").filter(ready -> ready.getStatus().equals("True")).isPresent();
  }
}
