package io.hollowmark.scheduler.dispatch;

import io.hollowmark.scheduler.profile.Profile;
import io.hollowmark.scheduler.state.PendingPod;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One pod that the scheduler has to place, from when it is first seen until the server shows it
 * bound or gone.
 */
final class QueuedPod {
  final Profile profile;
  PendingPod pod;
  ApiDispatcher.@Nullable SchedulingFailure lastFailure;

  /** Set from when a node is chosen. */
  @Nullable BindingCycle bindingCycle;

  // The queue's own fields. Those that order it change only while the queued is outside it.
  long[] sortKey = {};
  long arrival;
  int failures;
  long failedAt;
  long dueAt;
  List<SchedulingQueue.QueueingHint> hints = List.of();

  QueuedPod(Profile profile, PendingPod pod) {
    this.profile = profile;
    this.pod = pod;
  }
}
