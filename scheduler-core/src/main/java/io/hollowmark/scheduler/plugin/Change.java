package io.hollowmark.scheduler.plugin;

import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.kube.object.Kind;
import java.util.Optional;

/** Something that has just happened in the cluster. Later releases may add sorts. */
public interface Change {
  /** A node has joined, or its {@link NodeView#node} differs. */
  record NodeChanged(Optional<Node> before, NodeView node) implements Change {}

  /** A node has left. */
  record NodeRemoved(Node node) implements Change {}

  /** A pod takes up room. One that changes its {@link Cohort} is removed and placed again. */
  record PodPlaced(PodView pod, NodeView node) implements Change {}

  /** A pod no longer takes up room. */
  record PodRemoved(PodView pod, NodeView node) implements Change {}

  /** What some plugin keeps of a {@link Watched} object has appeared, changed or gone. */
  record ObjectChanged(Kind<?> kind, String namespace, String name) implements Change {}
}
