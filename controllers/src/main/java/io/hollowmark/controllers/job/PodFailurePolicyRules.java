package io.hollowmark.controllers.job;

import com.google.common.collect.Iterables;
import io.hollowmark.k8s.batch.v1.Job;
import io.hollowmark.k8s.batch.v1.PodFailurePolicyOnExitCodesRequirement;
import io.hollowmark.k8s.batch.v1.PodFailurePolicyRule;
import io.hollowmark.k8s.core.v1.ContainerStatus;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.object.Pods;
import java.util.List;
import java.util.Optional;

/** Applies a Job's {@code podFailurePolicy} to a pod that has failed. */
final class PodFailurePolicyRules {
  /** The first rule that a pod matches, and upstream's sentence about it. */
  private record Match(String action, String message) {}

  private PodFailurePolicyRules() {}

  /** Whether the failure is left out of the count that {@code backoffLimit} bounds. */
  static boolean ignores(Job job, Pod pod) {
    return match(job, pod).filter(match -> match.action().equals("Ignore")).isPresent();
  }

  static boolean failsIndex(Job job, Pod pod) {
    return match(job, pod).filter(match -> match.action().equals("FailIndex")).isPresent();
  }

  /** Why the failure ends the Job, if it does. */
  static Optional<String> failsJob(Job job, Pod pod) {
    return match(job, pod).filter(match -> match.action().equals("FailJob")).map(Match::message);
  }

  private static Optional<Match> match(Job job, Pod pod) {
    List<PodFailurePolicyRule> rules = job.getSpec().getPodFailurePolicy().getRulesList();
    for (int index = 0; index < rules.size(); index++) {
      PodFailurePolicyRule rule = rules.get(index);
      Optional<String> evidence =
          rule.hasOnExitCodes() ? exitCode(rule.getOnExitCodes(), pod) : condition(rule, pod);
      if (evidence.isPresent()) {
        return Optional.of(
            new Match(
                rule.getAction(),
                evidence.get() + " matching " + rule.getAction() + " rule at index " + index));
      }
    }
    return Optional.empty();
  }

  private static Optional<String> exitCode(PodFailurePolicyOnExitCodesRequirement wanted, Pod pod) {
    for (ContainerStatus container :
        Iterables.concat(
            pod.getStatus().getContainerStatusesList(),
            pod.getStatus().getInitContainerStatusesList())) {
      int code = container.getState().getTerminated().getExitCode();
      if (code != 0
          && (!wanted.hasContainerName() || wanted.getContainerName().equals(container.getName()))
          && wanted.getValuesList().contains(code) == wanted.getOperator().equals("In")) {
        return Optional.of(
            "Container "
                + container.getName()
                + " for pod "
                + ObjectMetas.key(pod)
                + " failed with exit code "
                + code);
      }
    }
    return Optional.empty();
  }

  private static Optional<String> condition(PodFailurePolicyRule rule, Pod pod) {
    return rule.getOnPodConditionsList().stream()
        .flatMap(
            wanted ->
                Pods.condition(pod, wanted.getType())
                    .filter(found -> found.getStatus().equals(wanted.getStatus()))
                    .stream())
        .findFirst()
        .map(found -> "Pod " + ObjectMetas.key(pod) + " has condition " + found.getType());
  }
}
