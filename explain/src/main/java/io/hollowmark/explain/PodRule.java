package io.hollowmark.explain;

import io.hollowmark.k8s.core.v1.Pod;
import java.util.List;
import java.util.Optional;

/**
 * Looks for one cause in one pod that is not Ready, or is being deleted. Rules are tried in order,
 * and the first that finds a problem decides.
 */
@FunctionalInterface
interface PodRule {
  Optional<PodProblem> check(Pod pod);

  static Optional<PodProblem> first(List<PodRule> rules, Pod pod) {
    return rules.stream().flatMap(rule -> rule.check(pod).stream()).findFirst();
  }
}
