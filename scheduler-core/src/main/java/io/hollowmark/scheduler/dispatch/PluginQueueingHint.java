package io.hollowmark.scheduler.dispatch;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Throwables;
import io.hollowmark.scheduler.plugin.Change;
import io.hollowmark.scheduler.plugin.Plugin;
import io.hollowmark.scheduler.plugin.PodView;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * A plugin's word on which pods a change may help. One that throws is taken to mean all, since the
 * attempt will show the fault.
 */
record PluginQueueingHint(Plugin plugin) implements SchedulingQueue.QueueingHint {
  @Override
  public Optional<Predicate<PodView>> helpedBy(Change change) {
    return orElse(() -> plugin.helpedBy(change), Optional.<Predicate<PodView>>of(pod -> true))
        .map(helps -> pod -> orElse(() -> helps.test(pod), true));
  }

  private static <T> T orElse(Supplier<T> answer, T otherwise) {
    try {
      return requireNonNull(answer.get());
    } catch (Throwable thrown) {
      Throwables.throwIfInstanceOf(thrown, OutOfMemoryError.class);
      return otherwise;
    }
  }
}
