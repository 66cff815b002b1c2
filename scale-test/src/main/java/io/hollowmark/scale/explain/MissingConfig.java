package io.hollowmark.scale.explain;

import io.hollowmark.k8s.core.v1.Pod;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** The pod names a ConfigMap, Secret or key that does not exist. */
record MissingConfig(Facts facts) implements PodRule {
  private static final Pattern ABSENT =
      Pattern.compile(
          "(configmap|secret) \"[^\"]+\" not found|references non-existent (config|secret) key: \\S+");

  @Override
  public Optional<Blame> blame(Pod pod) {
    Optional<String> environment =
        Containers.waitingFor(pod, Set.of("CreateContainerConfigError"))
            .map(
                status ->
                    "CreateContainerConfigError: " + status.getState().getWaiting().getMessage());
    Optional<String> volume =
        Containers.waitingFor(pod, Set.of("ContainerCreating", "PodInitializing"))
            .filter(
                waiting ->
                    Containers.statuses(pod).allMatch(status -> status.getState().hasWaiting()))
            .flatMap(waiting -> facts.warning(pod, "FailedMount"))
            .filter(event -> ABSENT.matcher(event.getMessage()).find())
            .map(Facts::quote);
    return environment
        .or(() -> volume)
        .map(
            problem ->
                new Blame(
                    "missing-config",
                    problem.replace(pod.getMetadata().getName(), ""),
                    "",
                    "cannot start. " + problem,
                    "Create what it names in the namespace "
                        + pod.getMetadata().getNamespace()
                        + ", or correct the template; the kubelet tries again by itself."));
  }
}
