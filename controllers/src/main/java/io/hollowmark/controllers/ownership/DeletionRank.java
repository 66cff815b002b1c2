package io.hollowmark.controllers.ownership;

import com.google.common.primitives.Ints;
import io.hollowmark.k8s.core.v1.ContainerStatus;
import io.hollowmark.k8s.core.v1.Pod;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * Orders a workload's pods from the first to delete to the last: those that have come least far,
 * then those that cost least to lose.
 *
 * @param siblingsOnNode how many pods of the workload its node has
 */
public record DeletionRank(
    Pod pod,
    boolean assigned,
    int phase,
    boolean ready,
    int cost,
    int siblingsOnNode,
    long readySince,
    int restarts)
    implements Comparable<DeletionRank> {
  private static final List<String> PHASES = List.of("Pending", "Unknown", "Running");
  private static final Comparator<DeletionRank> ORDER =
      Comparator.comparing(DeletionRank::assigned)
          .thenComparingInt(DeletionRank::phase)
          .thenComparing(DeletionRank::ready)
          .thenComparingInt(DeletionRank::cost)
          .thenComparingInt(rank -> -rank.siblingsOnNode)
          .thenComparingLong(rank -> -rank.readySince)
          .thenComparingInt(rank -> -rank.restarts)
          .thenComparingLong(rank -> -rank.pod.getMetadata().getCreationTimestamp().getSeconds())
          .thenComparing(rank -> rank.pod.getMetadata().getName());

  public static DeletionRank of(Pod pod, int siblingsOnNode) {
    Optional<Long> readySince = ReplicaCounts.readySince(pod);
    String cost =
        pod.getMetadata().getAnnotationsOrDefault("controller.kubernetes.io/pod-deletion-cost", "");
    return new DeletionRank(
        pod,
        !pod.getSpec().getNodeName().isEmpty(),
        Math.max(0, PHASES.indexOf(pod.getStatus().getPhase())),
        readySince.isPresent(),
        Objects.requireNonNullElse(Ints.tryParse(cost), 0),
        siblingsOnNode,
        readySince.orElse(0L),
        pod.getStatus().getContainerStatusesList().stream()
            .mapToInt(ContainerStatus::getRestartCount)
            .max()
            .orElse(0));
  }

  @Override
  public int compareTo(DeletionRank other) {
    return ORDER.compare(this, other);
  }
}
