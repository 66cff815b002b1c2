package io.hollowmark.scheduler.builtin;

import io.hollowmark.scheduler.plugin.Change;
import io.hollowmark.scheduler.plugin.PodView;
import io.hollowmark.scheduler.plugin.PreEnqueue;
import java.util.Optional;
import java.util.function.Predicate;

/** Holds a pod back until its gates are removed. */
final class SchedulingGates implements PreEnqueue {
  @Override
  public boolean admits(PodView pod) {
    return pod.spec().getSchedulingGatesCount() == 0;
  }

  @Override
  public Optional<Predicate<PodView>> helpedBy(Change change) {
    return QueueingHints.NOBODY;
  }
}
