package io.hollowmark.scheduler.plugin;

import java.util.Optional;
import java.util.function.Predicate;

/**
 * A part of the scheduler. It takes part at each extension point whose interface it implements and
 * at which its profile enables it.
 *
 * <p>Every method is called on the scheduler's one thread and must not block. One that throws fails
 * the attempt of the pod at hand, with the plugin's name, and the pod is tried again later.
 */
public interface Plugin {
  /**
   * Of the pods that this plugin has turned away, those that a change may help; they are tried
   * again. Asked at every change while there are such pods. By default all of them are.
   */
  default Optional<Predicate<PodView>> helpedBy(Change change) {
    return Optional.of(pod -> true);
  }
}
