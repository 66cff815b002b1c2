package io.hollowmark.node;

/**
 * What the node flags decide.
 *
 * @param template the shape of a pool that says nothing else
 */
public record FleetOptions(NodePool template, boolean allowRealNodes) {
  public static final FleetOptions DEFAULT = new FleetOptions(NodePool.of(0), false);
}
