package io.hollowmark.scheduler.plugin;

import io.hollowmark.k8s.core.v1.Pod;
import java.util.Optional;

/** Runs for each candidate node, so it must be cheap. */
public interface Filter extends Plugin {
  /** Why the pod cannot run on the node, or empty if it can. */
  Optional<String> reject(Pod pod, NodeView node);
}
