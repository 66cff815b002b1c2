package io.hollowmark.scheduler.plugin;

import java.util.List;
import java.util.Optional;

/** Ranks the nodes that passed the filters, when there are two or more. */
public interface Score extends Plugin {
  /** The best score, before the profile's weight is applied. The worst is 0. */
  int MAX = 100;

  /**
   * The pre-score point. Runs once for each attempt, and does the work that all nodes share. Empty
   * to sit this attempt out.
   */
  Optional<Scorer> preScore(PodView pod, List<NodeView> feasible);

  /** The scoring of one attempt. */
  @FunctionalInterface
  interface Scorer {
    /** Runs for hundreds of nodes, so it must be cheap. */
    long score(NodeView node);

    /**
     * Brings the scores, which are in the order of the feasible nodes, to between 0 and {@link
     * #MAX}.
     */
    default void normalize(long[] scores) {}
  }
}
