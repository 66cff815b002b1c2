package io.hollowmark.explain;

import io.hollowmark.k8s.core.v1.Container;
import io.hollowmark.k8s.core.v1.ContainerStatus;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodSpec;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Looks at a pod's containers, init containers first. */
final class Containers {
  private Containers() {}

  static Stream<ContainerStatus> statuses(Pod pod) {
    return Stream.concat(
        pod.getStatus().getInitContainerStatusesList().stream(),
        pod.getStatus().getContainerStatusesList().stream());
  }

  static Optional<ContainerStatus> waitingFor(Pod pod, Set<String> reasons) {
    return statuses(pod)
        .filter(status -> reasons.contains(status.getState().getWaiting().getReason()))
        .findFirst();
  }

  static Stream<Container> specs(PodSpec pod) {
    return Stream.concat(pod.getInitContainersList().stream(), pod.getContainersList().stream());
  }

  static Container spec(Pod pod, ContainerStatus status) {
    return specs(pod.getSpec())
        .filter(container -> container.getName().equals(status.getName()))
        .findFirst()
        .orElse(Container.getDefaultInstance());
  }
}
