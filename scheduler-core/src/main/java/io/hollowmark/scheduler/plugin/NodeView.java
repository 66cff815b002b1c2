package io.hollowmark.scheduler.plugin;

import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.kube.placement.Amounts;

/** A node with the pods that the scheduler has seen or placed there. */
public interface NodeView {
  Node node();

  Amounts allocatable();

  /** The sum of its pods' requests. */
  Amounts requested();

  int podCount();
}
