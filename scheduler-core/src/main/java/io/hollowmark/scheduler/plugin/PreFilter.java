package io.hollowmark.scheduler.plugin;

import io.hollowmark.k8s.core.v1.Pod;
import java.util.Optional;
import java.util.Set;

/** Runs once for each attempt, before any node is looked at. */
public interface PreFilter extends Plugin {
  /** The only nodes worth filtering, or empty for all. */
  Optional<Set<String>> candidates(Pod pod);
}
