package io.hollowmark.scheduler.builtin;

import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.placement.Taints;
import io.hollowmark.scheduler.plugin.Filter;
import io.hollowmark.scheduler.plugin.NodeView;
import java.util.Optional;

/** Keeps pods off nodes whose taints they do not tolerate. */
final class TaintToleration implements Filter {
  @Override
  public String name() {
    return "TaintToleration";
  }

  @Override
  public Optional<String> reject(Pod pod, NodeView node) {
    return Taints.barring(node.node(), pod.getSpec().getTolerationsList())
        .map(taint -> "node(s) had untolerated taint(s)");
  }
}
