package io.hollowmark.scheduler.plugin;

import io.hollowmark.k8s.core.v1.Pod;

/** Runs for each node that passed the filters. */
public interface Score extends Plugin {
  /** From 0 to 100; more is better. */
  long score(Pod pod, NodeView node);
}
