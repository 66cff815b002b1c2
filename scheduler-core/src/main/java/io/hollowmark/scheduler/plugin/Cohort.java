package io.hollowmark.scheduler.plugin;

import java.util.function.ObjIntConsumer;

/**
 * Placed pods that have the same namespace, labels and {@link PodView#spec}, and are all
 * terminating or all not.
 */
public interface Cohort {
  /** Stands for all of them in those respects. */
  PodView sample();

  /** Passes each node that holds some, with their number. */
  void forEachNode(ObjIntConsumer<NodeView> action);
}
