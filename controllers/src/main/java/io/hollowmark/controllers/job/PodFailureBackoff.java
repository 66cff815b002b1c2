package io.hollowmark.controllers.job;

import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.runtime.Backoff;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * How long a Job waits before it replaces a failed pod. The controller remembers this, since the
 * failed pods may be deleted.
 *
 * @param failures since the last success, those that the failure policy ignores included
 */
record PodFailureBackoff(int failures, Instant lastFailure) {
  static final PodFailureBackoff NONE = new PodFailureBackoff(0, Instant.EPOCH);
  private static final Backoff BACKOFF =
      new Backoff(Duration.ofSeconds(10), Duration.ofMinutes(10), 0);

  /** Takes in the pods that have ended since the last reconcile. */
  PodFailureBackoff after(List<Pod> ended) {
    Optional<Instant> lastSuccess =
        ended.stream()
            .filter(JobPods::succeeded)
            .map(JobPods::endedAt)
            .max(Comparator.naturalOrder());
    List<Instant> later =
        ended.stream()
            .filter(pod -> !JobPods.succeeded(pod))
            .map(JobPods::endedAt)
            .filter(time -> lastSuccess.filter(success -> !time.isAfter(success)).isEmpty())
            .toList();
    PodFailureBackoff base = lastSuccess.isPresent() ? NONE : this;
    return later.isEmpty()
        ? base
        : new PodFailureBackoff(base.failures + later.size(), Collections.max(later));
  }

  Optional<Instant> until() {
    return failures == 0
        ? Optional.empty()
        : Optional.of(lastFailure.plus(BACKOFF.delay(failures - 1)));
  }
}
