package io.hollowmark.scheduler.builtin;

import static java.util.Comparator.comparingInt;

import com.google.common.collect.Iterables;
import com.google.common.collect.LinkedHashMultiset;
import com.google.common.collect.Multiset;
import io.hollowmark.k8s.core.v1.PodStatus;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.time.Times;
import io.hollowmark.scheduler.plugin.NodeView;
import io.hollowmark.scheduler.plugin.PodView;
import io.hollowmark.scheduler.plugin.Watched;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;

/**
 * The pods whose eviction would make room on one node.
 *
 * @param pods the most important first
 * @param overBudget how many of them a disruption budget does not allow
 */
record Victims(NodeView node, List<Ranked> pods, int overBudget) {
  /**
   * The least harmful first: by budgets broken, the most important victim, all priorities together,
   * their number, and the work lost.
   */
  static final Comparator<Victims> BY_HARM =
      comparingInt(Victims::overBudget)
          .thenComparingInt(victims -> victims.pods.get(0).pod().priority())
          .thenComparingLong(
              victims ->
                  victims.pods.stream()
                      .mapToLong(each -> (long) each.pod().priority() - Integer.MIN_VALUE)
                      .sum())
          .thenComparingInt(victims -> victims.pods.size())
          .thenComparing(victims -> victims.pods.get(0).started(), Comparator.reverseOrder());

  private static final Comparator<Ranked> BY_IMPORTANCE =
      Comparator.<Ranked>comparingInt(each -> each.pod().priority())
          .reversed()
          .thenComparing(Ranked::started);

  /** A pod that has not started counts as starting now. */
  record Ranked(PodView pod, Instant started) {
    static Ranked of(PodView pod, Instant now) {
      PodStatus status = pod.pod().getStatus();
      return new Ranked(pod, status.hasStartTime() ? Times.instant(status.getStartTime()) : now);
    }
  }

  /**
   * Spares as many pods as it can: first those that a budget protects, and within each sort the
   * most important.
   *
   * @param emptied the node without any of the pods that may be evicted, on which the preemptor
   *     fits
   */
  static Victims fewest(
      NodeView emptied, Predicate<NodeView> fits, Watched<DisruptionBudget> budgets, Instant now) {
    List<Ranked> guarded = new ArrayList<>();
    List<Ranked> unguarded = new ArrayList<>();
    Multiset<String> drawn = LinkedHashMultiset.create();
    for (Ranked each :
        emptied.removed().stream().map(pod -> Ranked.of(pod, now)).sorted(BY_IMPORTANCE).toList()) {
      boolean over = false;
      for (DisruptionBudget budget : budgets.in(each.pod().namespace())) {
        over |=
            budget.charges(each.pod())
                && drawn.add(ObjectMetas.key(each.pod().namespace(), budget.name()), 1)
                    >= budget.allowed();
      }
      (over ? guarded : unguarded).add(each);
    }
    NodeView node = emptied;
    List<Ranked> victims = new ArrayList<>();
    for (Ranked each : Iterables.concat(guarded, unguarded)) {
      NodeView spared = node.with(each.pod());
      if (fits.test(spared)) {
        node = spared;
      } else {
        victims.add(each);
      }
    }
    victims.sort(BY_IMPORTANCE);
    return new Victims(node, victims, (int) victims.stream().filter(guarded::contains).count());
  }
}
