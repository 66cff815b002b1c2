package io.hollowmark.scheduler.dispatch;

import io.hollowmark.scheduler.profile.Profile;
import io.hollowmark.scheduler.state.WaitingPod;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One pod that the scheduler has to place, from when it is first seen until the server shows it
 * bound or gone.
 */
final class Ticket {
  final Profile profile;
  WaitingPod pod;
  Outbox.@Nullable Setback setback;

  /** Set from when a node is chosen. */
  @Nullable Placement placement;

  // The queue's own fields. Those that order it change only while the ticket is outside it.
  long[] sortKey = {};
  long arrival;
  int failures;
  long failedAt;
  long dueAt;
  List<SchedulingQueue.Hint> hints = List.of();

  Ticket(Profile profile, WaitingPod pod) {
    this.profile = profile;
    this.pod = pod;
  }
}
