package io.hollowmark.explain;

/**
 * Why one pod is held up. Pods with the same cause and {@code group} share one finding, which
 * quotes the first pod's evidence.
 *
 * @param node the node that is at fault, or empty
 */
record PodProblem(String cause, String group, String node, String evidence, String advice) {
  /** The pod waits for something that is under way, so no later rule need look at it. */
  static final PodProblem PASSING = new PodProblem("", "", "", "", "");
}
