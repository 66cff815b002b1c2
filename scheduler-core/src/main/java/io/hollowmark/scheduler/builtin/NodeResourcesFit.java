package io.hollowmark.scheduler.builtin;

import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.placement.Amounts;
import io.hollowmark.scheduler.plugin.Filter;
import io.hollowmark.scheduler.plugin.NodeView;
import io.hollowmark.scheduler.plugin.Score;
import java.util.Optional;

/** Keeps requests within what a node can allocate, and prefers the emptiest node. */
final class NodeResourcesFit implements Filter, Score {
  @Override
  public String name() {
    return "NodeResourcesFit";
  }

  @Override
  public Optional<String> reject(Pod pod, NodeView node) {
    if (node.podCount() >= node.allocatable().get(Amounts.PODS)) {
      return Optional.of("Too many pods");
    }
    Amounts wanted = Amounts.requestedBy(pod.getSpec());
    return wanted.names().stream()
        .filter(
            name -> wanted.get(name) > node.allocatable().get(name) - node.requested().get(name))
        .findFirst()
        .map(name -> "Insufficient " + name);
  }

  @Override
  public long score(Pod pod, NodeView node) {
    Amounts free =
        node.allocatable().minus(node.requested()).minus(Amounts.requestedBy(pod.getSpec()));
    return (100 * free.milliCpu() / Math.max(1, node.allocatable().milliCpu())
            + 100 * free.memory() / Math.max(1, node.allocatable().memory()))
        / 2;
  }
}
