package io.hollowmark.scenario.run;

/**
 * How a run treats a cluster that it did not start.
 *
 * @param keep whether to leave the run's objects in a user's cluster
 * @param externalNodes whether shards elsewhere provide the nodes
 */
public record RunOptions(boolean keep, boolean externalNodes) {
  public static final RunOptions DEFAULT = new RunOptions(false, false);
}
