package io.hollowmark.scale.explain;

/**
 * Why one pod is held up. Pods with the same cause and group share a finding, which quotes the
 * first.
 *
 * @param node the node to blame, or empty
 */
record Blame(String cause, String group, String node, String evidence, String advice) {}
