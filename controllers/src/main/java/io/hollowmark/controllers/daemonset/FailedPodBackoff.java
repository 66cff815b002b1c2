package io.hollowmark.controllers.daemonset;

import io.hollowmark.runtime.Backoff;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Paces the replacement of a DaemonSet's failed pods, node by node, so that it does not fight a
 * kubelet that rejects them.
 */
final class FailedPodBackoff {
  private static final Backoff BACKOFF =
      new Backoff(Duration.ofSeconds(1), Duration.ofMinutes(15), 0);

  private record Streak(int failures, Instant last) {}

  private final Map<String, Streak> streaks = new LinkedHashMap<>();

  /** When the node's failed pod may be deleted. */
  Instant allowedAt(String node) {
    Streak streak = streaks.get(node);
    return streak == null
        ? Instant.EPOCH
        : streak.last().plus(BACKOFF.delay(streak.failures() - 1));
  }

  void failed(String node, Instant now) {
    streaks.merge(
        node,
        new Streak(1, now),
        (old, fresh) ->
            old.last().plus(BACKOFF.limit().multipliedBy(2)).isBefore(now)
                ? fresh
                : new Streak(old.failures() + 1, now));
  }
}
