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
        && node.getSpec().getTaintsList().stream().noneMatch(NodeHealth::forNotReady);
  }

  /** The node as it will be once the controllers have done that. */
  public static Node settled(Node node) {
    if (!Nodes.ready(node) || usable(node)) {
      return node;
    }
    Node.Builder lifted = node.toBuilder();
    lifted
        .getSpecBuilder()
        .clearTaints()
        .addAllTaints(
            node.getSpec().getTaintsList().stream().filter(taint -> !forNotReady(taint)).toList());
    return lifted.build();
  }

  private static boolean forNotReady(Taint taint) {
    return taint.getKey().equals(Taints.NOT_READY) || taint.getKey().equals(Taints.UNREACHABLE);
  }
}
