package io.hollowmark.explain;

import io.hollowmark.k8s.core.v1.Container;
import io.hollowmark.k8s.core.v1.PodSpec;
import java.util.List;
import java.util.stream.Stream;

/** The defaults that bear on scheduling, and that the API server gives a pod but not a template. */
final class SchedulingDefaults {
  private SchedulingDefaults() {}

  /**
   * Requests default from limits, for containers and then for the pod. On the host's network, every
   * port is a host port.
   */
  static PodSpec apply(PodSpec template) {
    PodSpec.Builder spec = template.toBuilder();
    for (Container.Builder container : containers(spec)) {
      container
          .getResources()
          .getLimitsMap()
          .forEach(
              (name, limit) -> {
                if (!container.getResources().containsRequests(name)) {
                  container.getResourcesBuilder().putRequests(name, limit);
                }
              });
      if (spec.getHostNetwork()) {
        container.getPortsBuilderList().stream()
            .filter(port -> port.getHostPort() == 0)
            .forEach(port -> port.setHostPort(port.getContainerPort()));
      }
    }
    template
        .getResources()
        .getLimitsMap()
        .forEach(
            (name, limit) -> {
              // If any container requests CPU or memory, the pod requests what its containers add
              // up to.
              boolean summed =
                  !name.startsWith("hugepages-")
                      && containers(spec).stream()
                          .anyMatch(container -> container.getResources().containsRequests(name));
              if (!summed && !spec.getResources().containsRequests(name)) {
                spec.getResourcesBuilder().putRequests(name, limit);
              }
            });
    return spec.build();
  }

  static List<Container.Builder> containers(PodSpec.Builder spec) {
    return Stream.concat(
            spec.getInitContainersBuilderList().stream(), spec.getContainersBuilderList().stream())
        .toList();
  }
}
