package io.hollowmark.scheduler.builtin;

import com.google.common.collect.ImmutableSet;
import io.hollowmark.k8s.policy.v1.PodDisruptionBudget;
import io.hollowmark.kube.select.Selector;
import io.hollowmark.scheduler.plugin.PodView;
import java.util.Set;

/** What preemption needs of a PodDisruptionBudget. */
record DisruptionBudget(String name, Selector selector, int allowed, Set<String> alreadyDisrupted) {
  static DisruptionBudget of(PodDisruptionBudget budget) {
    return new DisruptionBudget(
        budget.getMetadata().getName(),
        Selector.of(budget.getSpec().getSelector()),
        budget.getStatus().getDisruptionsAllowed(),
        ImmutableSet.copyOf(budget.getStatus().getDisruptedPodsMap().keySet()));
  }

  /**
   * Whether evicting the pod would draw on it. As upstream's scheduler reads them, an empty
   * selector and a pod without labels match nothing.
   */
  boolean charges(PodView pod) {
    return !selector.requirements().isEmpty()
        && !pod.labels().isEmpty()
        && selector.matches(pod.labels())
        && !alreadyDisrupted.contains(pod.name());
  }
}
