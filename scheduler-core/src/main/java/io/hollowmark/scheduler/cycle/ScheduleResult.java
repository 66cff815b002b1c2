package io.hollowmark.scheduler.cycle;

import io.hollowmark.scheduler.plugin.NodeView;
import io.hollowmark.scheduler.profile.EnabledPlugin;
import java.util.List;

/** How one attempt ended. */
public sealed interface ScheduleResult {
  /**
   * A node is chosen.
   *
   * @param inOrder whether its binding must follow the earlier such bindings to that node
   */
  record Chosen(NodeView node, NodeScores ranking, boolean inOrder) implements ScheduleResult {}

  /**
   * No node will do.
   *
   * @param rejectors the plugins that stood in the way; none if there was no node to ask about
   * @param nominatedNode the pod's nomination from now on, or empty for none
   */
  record Unschedulable(String message, List<EnabledPlugin<?>> rejectors, String nominatedNode)
      implements ScheduleResult {}
}
