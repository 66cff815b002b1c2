package io.hollowmark.controllers.ownership;

import com.google.common.collect.BoundType;
import com.google.common.collect.TreeMultiset;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.Pods;
import java.time.Instant;
import java.util.Optional;

/** Counts pods for a workload's status. */
public final class ReplicaCounts implements PodAggregate {
  private final TreeMultiset<Long> readySince = TreeMultiset.create();
  private int replicas;

  /** Whether a pod counts towards its workload's replicas. */
  public static boolean active(Pod pod) {
    return !Pods.finished(pod) && !Pods.terminating(pod);
  }

  /** The second in which the pod became Ready, if it is. */
  public static Optional<Long> readySince(Pod pod) {
    return Pods.condition(pod, "Ready")
        .filter(ready -> ready.getStatus().equals("True"))
        .map(ready -> ready.getLastTransitionTime().getSeconds());
  }

  /** The last second in which a pod that is available now may have become Ready. */
  public static long availableIfReadyBy(int minReadySeconds, Instant now) {
    return minReadySeconds == 0 ? Long.MAX_VALUE : now.getEpochSecond() - minReadySeconds;
  }

  @Override
  public void add(Pod pod) {
    replicas++;
    readySince(pod).ifPresent(readySince::add);
  }

  @Override
  public void remove(Pod pod) {
    replicas--;
    readySince(pod).ifPresent(readySince::remove);
  }

  public int replicas() {
    return replicas;
  }

  public int ready() {
    return readySince.size();
  }

  public int available(int minReadySeconds, Instant now) {
    return readySince
        .headMultiset(availableIfReadyBy(minReadySeconds, now), BoundType.CLOSED)
        .size();
  }

  /** When the next Ready pod becomes available. */
  public Optional<Instant> nextAvailable(int minReadySeconds, Instant now) {
    return Optional.ofNullable(
            readySince.elementSet().higher(availableIfReadyBy(minReadySeconds, now)))
        .map(second -> Instant.ofEpochSecond(second + minReadySeconds));
  }
}
