package io.hollowmark.scheduler.plugin;

import java.util.Optional;
import java.util.concurrent.CompletionStage;

/** Binds a pod. Plugins are asked in order until one takes it on. */
public interface Bind extends Plugin {
  /**
   * Empty to leave it to the next. The stage may complete on any thread; a failure frees the pod's
   * room, so it must mean that the pod is not bound.
   */
  Optional<CompletionStage<Void>> bind(PodView pod, String node);
}
