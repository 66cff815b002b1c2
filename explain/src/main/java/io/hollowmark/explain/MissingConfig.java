package io.hollowmark.explain;

import com.google.common.collect.ImmutableSet;
import io.hollowmark.k8s.core.v1.Pod;
import java.util.Optional;
import java.util.regex.Pattern;

/** The pod names a ConfigMap, Secret or key that does not exist. */
record MissingConfig(IndexedSnapshot cluster) implements PodRule {
  private static final Pattern ABSENT =
      Pattern.compile(
          "(configmap|secret) \"[^\"]+\" not found|references non-existent (config|secret) key: \\S+");

  private static final AdviceTable ADVICE =
      new AdviceTable()
          .when(
              "configmap \"([^\"]+)\" not found",
              "Create the ConfigMap $1 in the pod's namespace, or correct the template; the kubelet tries again by itself.")
          .when(
              "secret \"([^\"]+)\" not found",
              "Create the Secret $1 in the pod's namespace, or correct the template; the kubelet tries again by itself.")
          .when(
              "(?:couldn't find key|non-existent \\w+ key:) (\\S+)",
              "Add the key $1, or correct the template; the kubelet tries again by itself.")
          .when(
              "runAsNonRoot|non-root policy",
              "Set runAsUser to a number other than 0, or use an image that does.");

  @Override
  public Optional<PodProblem> check(Pod pod) {
    Optional<String> environment =
        Containers.waitingFor(pod, ImmutableSet.of("CreateContainerConfigError"))
            .map(
                status ->
                    "CreateContainerConfigError: " + status.getState().getWaiting().getMessage());
    Optional<String> volume =
        Containers.waitingFor(pod, ImmutableSet.of("ContainerCreating", "PodInitializing"))
            .filter(
                waiting ->
                    Containers.statuses(pod).allMatch(status -> status.getState().hasWaiting()))
            .flatMap(waiting -> cluster.warning(pod, "FailedMount"))
            .filter(event -> ABSENT.matcher(event.getMessage()).find())
            .map(IndexedSnapshot::quote);
    return environment
        .or(() -> volume)
        .map(
            problem ->
                new PodProblem(
                    "missing-config",
                    problem.replace(pod.getMetadata().getName(), ""),
                    "",
                    "cannot start. " + problem,
                    ADVICE.first(problem)));
  }
}
