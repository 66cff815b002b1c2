package io.hollowmark.scheduler.builtin;

import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.placement.NodeMatching;
import io.hollowmark.scheduler.plugin.Filter;
import io.hollowmark.scheduler.plugin.NodeView;
import io.hollowmark.scheduler.plugin.PreFilter;
import java.util.Optional;
import java.util.Set;

/** Keeps pods to the nodes that they select. A daemon pod is checked against its one node only. */
final class NodeAffinity implements PreFilter, Filter {
  @Override
  public String name() {
    return "NodeAffinity";
  }

  @Override
  public Optional<Set<String>> candidates(Pod pod) {
    return NodeMatching.namedNodes(pod.getSpec());
  }

  @Override
  public Optional<String> reject(Pod pod, NodeView node) {
    return NodeMatching.matches(pod.getSpec(), node.node())
        ? Optional.empty()
        : Optional.of("node(s) didn't match Pod's node affinity/selector");
  }
}
