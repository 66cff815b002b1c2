package io.hollowmark.kube.placement;

import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.Taint;
import io.hollowmark.kube.object.Nodes;

/** Whether a node takes pods at all. */
public final class NodeHealth {
  private NodeHealth() {}

  /**
   * Whether the node is Ready, and the controllers have lifted the taints that it had while it was
   * not. They may do that many seconds later.
   */
  public static boolean usable(Node node) {
    return Nodes.ready(node)
        && node.getSpec().getTaintsList().stream()
            .map(Taint::getKey)
            .noneMatch(key -> key.equals(Taints.NOT_READY) || key.equals(Taints.UNREACHABLE));
  }
}
