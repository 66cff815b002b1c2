package io.hollowmark.controllers.disruption;

import io.hollowmark.controllers.queue.Conditions;
import io.hollowmark.k8s.policy.v1.PodDisruptionBudget;
import io.hollowmark.k8s.policy.v1.PodDisruptionBudgetSpec;
import io.hollowmark.k8s.policy.v1.PodDisruptionBudgetStatus;
import io.hollowmark.kube.object.IntOrPercent;
import io.hollowmark.kube.time.Times;
import java.math.RoundingMode;
import java.time.Duration;
import java.time.Instant;
import java.util.OptionalInt;

/** Works out a disruption budget's status. */
final class DisruptionPlan {
  /** How long an evicted pod may take to show as deleted before it counts as healthy again. */
  static final Duration EVICTION_TIMEOUT = Duration.ofMinutes(2);

  private DisruptionPlan() {}

  /**
   * @param scale the replicas that the pods' controllers want in all; empty if one of them is
   *     unknown
   */
  static PodDisruptionBudgetStatus status(
      PodDisruptionBudget budget, BudgetPods pods, OptionalInt scale, Instant now) {
    PodDisruptionBudgetSpec spec = budget.getSpec();
    PodDisruptionBudgetStatus.Builder status =
        budget.getStatus().toBuilder().setObservedGeneration(budget.getMetadata().getGeneration());
    boolean byScale = spec.hasMaxUnavailable() || spec.getMinAvailable().getType() != 0;
    if (byScale && scale.isEmpty()) {
      return allow(status, 0, "SyncFailed", now);
    }
    int expected = byScale ? scale.getAsInt() : pods.size();
    int desired =
        spec.hasMaxUnavailable()
            ? Math.max(
                0,
                expected
                    - IntOrPercent.resolve(spec.getMaxUnavailable(), expected, RoundingMode.UP))
            : IntOrPercent.resolve(spec.getMinAvailable(), expected, RoundingMode.UP);
    status.clearDisruptedPods();
    budget
        .getStatus()
        .getDisruptedPodsMap()
        .forEach(
            (name, when) -> {
              if (pods.isLive(name) && Times.instant(when).plus(EVICTION_TIMEOUT).isAfter(now)) {
                status.putDisruptedPods(name, when);
              }
            });
    int healthy = pods.healthyWithout(status.getDisruptedPodsMap().keySet());
    int allowed = expected == 0 ? 0 : Math.max(0, healthy - desired);
    return allow(
        status.setExpectedPods(expected).setDesiredHealthy(desired).setCurrentHealthy(healthy),
        allowed,
        allowed > 0 ? "SufficientPods" : "InsufficientPods",
        now);
  }

  private static PodDisruptionBudgetStatus allow(
      PodDisruptionBudgetStatus.Builder status, int allowed, String reason, Instant now) {
    Conditions.set(
        status.setDisruptionsAllowed(allowed),
        "DisruptionAllowed",
        allowed > 0 ? "True" : "False",
        reason,
        "",
        now);
    status
        .getConditionsBuilder(Conditions.indexOf(status, "DisruptionAllowed"))
        .setObservedGeneration(status.getObservedGeneration());
    return status.build();
  }
}
