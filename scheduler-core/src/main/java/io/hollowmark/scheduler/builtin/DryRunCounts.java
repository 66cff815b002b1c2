package io.hollowmark.scheduler.builtin;

import io.hollowmark.scheduler.plugin.NodeView;
import io.hollowmark.scheduler.plugin.PodView;
import java.util.List;
import java.util.function.Predicate;

/** Corrects a count over the cluster for a node that is only supposed. */
final class DryRunCounts {
  private DryRunCounts() {}

  /** How many more such pods the node has than it really does. Negative if it has fewer. */
  static int surplus(NodeView node, Predicate<PodView> counted) {
    return count(node.added(), counted) - count(node.removed(), counted);
  }

  private static int count(List<PodView> pods, Predicate<PodView> counted) {
    int count = 0;
    for (int i = 0; i < pods.size(); i++) {
      count += counted.test(pods.get(i)) ? 1 : 0;
    }
    return count;
  }
}
