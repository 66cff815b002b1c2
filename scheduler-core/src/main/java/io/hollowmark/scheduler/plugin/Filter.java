package io.hollowmark.scheduler.plugin;

import java.util.Optional;

/** Says which nodes a pod can run on. */
public interface Filter extends Plugin {
  /**
   * Runs once for each attempt, and does the work that all nodes share. Empty if every node would
   * pass.
   */
  Optional<Check> checkFor(PodView pod);

  /** The filter for one attempt. */
  @FunctionalInterface
  interface Check {
    /**
     * Runs for hundreds of nodes, so it must be cheap. It must not change any state that it reads.
     */
    Verdict check(NodeView node);

    /**
     * Whether the answer holds only if the node gets such pods in the order in which they were
     * placed. Their bindings to one node are then sent one by one.
     */
    default boolean dependsOnOrder() {
      return false;
    }
  }
}
