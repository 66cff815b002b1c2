package io.hollowmark.scale.explain;

import io.hollowmark.k8s.core.v1.Pod;
import java.util.List;
import java.util.Optional;

/**
 * Looks for one cause in one pod that is not Ready, or is being deleted. The first rule to answer
 * has the pod.
 */
@FunctionalInterface
interface PodRule {
  Optional<Blame> blame(Pod pod);

  static Optional<Blame> first(List<PodRule> rules, Pod pod) {
    return rules.stream().flatMap(rule -> rule.blame(pod).stream()).findFirst();
  }
}
