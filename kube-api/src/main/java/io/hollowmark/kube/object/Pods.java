package io.hollowmark.kube.object;

import io.hollowmark.k8s.core.v1.Container;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodCondition;
import io.hollowmark.kube.time.Times;
import java.time.Instant;
import java.util.Optional;

/** Questions about a pod's state that every component asks. */
public final class Pods {
  private Pods() {}

  public static Optional<PodCondition> condition(Pod pod, String type) {
    for (PodCondition condition : pod.getStatus().getConditionsList()) {
      if (condition.getType().equals(type)) {
        return Optional.of(condition);
      }
    }
    return Optional.empty();
  }

  public static boolean ready(Pod pod) {
    return condition(pod, "Ready").filter(ready -> ready.getStatus().equals("True")).isPresent();
  }

  /** When the pod counts as available, given that it stays Ready; empty if it is not Ready. */
  public static Optional<Instant> availableAt(Pod pod, int minReadySeconds) {
    return condition(pod, "Ready")
        .filter(ready -> ready.getStatus().equals("True"))
        .map(
            ready ->
                minReadySeconds == 0
                    ? Instant.EPOCH
                    : Times.instant(ready.getLastTransitionTime()).plusSeconds(minReadySeconds));
  }

  /** Whether it has Succeeded or Failed, and so holds no resources. */
  public static boolean finished(Pod pod) {
    String phase = pod.getStatus().getPhase();
    return phase.equals("Succeeded") || phase.equals("Failed");
  }

  public static boolean terminating(Pod pod) {
    return pod.getMetadata().hasDeletionTimestamp();
  }

  /** Whether an init container keeps running beside the app containers. */
  public static boolean sidecar(Container initContainer) {
    return initContainer.getRestartPolicy().equals("Always");
  }
}
