package io.hollowmark.controllers.ownership;

import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.Pods;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * The counts that a workload's status has of its pods.
 *
 * @param nextAvailable when the next Ready pod becomes available
 */
public record ReplicaCounts(int ready, int available, Optional<Instant> nextAvailable) {
  public static ReplicaCounts of(Collection<Pod> pods, int minReadySeconds, Instant now) {
    List<Instant> times =
        pods.stream().flatMap(pod -> Pods.availableAt(pod, minReadySeconds).stream()).toList();
    List<Instant> ahead = times.stream().filter(now::isBefore).toList();
    return new ReplicaCounts(
        times.size(), times.size() - ahead.size(), ahead.stream().min(Comparator.naturalOrder()));
  }

  /** Whether a pod counts towards its workload's replicas. */
  public static boolean active(Pod pod) {
    return !Pods.finished(pod) && !Pods.terminating(pod);
  }
}
