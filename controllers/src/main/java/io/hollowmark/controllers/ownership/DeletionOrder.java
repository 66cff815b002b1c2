package io.hollowmark.controllers.ownership;

import com.google.common.collect.LinkedHashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.primitives.Ints;
import io.hollowmark.k8s.core.v1.ContainerStatus;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.Pods;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;

/**
 * Which pods a workload gives up first: those that have come least far, then those that cost least
 * to lose.
 */
public final class DeletionOrder {
  private static final List<String> PHASES = List.of("Pending", "Unknown", "Running");

  private DeletionOrder() {}

  /**
   * Orders pods from the first to delete to the last.
   *
   * @param related the pods that make a node count as crowded
   */
  public static List<Pod> podsToDelete(Collection<Pod> pods, int count, Collection<Pod> related) {
    Multiset<String> crowd = LinkedHashMultiset.create();
    related.stream()
        .filter(ReplicaCounts::active)
        .forEach(pod -> crowd.add(pod.getSpec().getNodeName()));
    Comparator<Pod> order =
        Comparator.<Pod, Boolean>comparing(pod -> !pod.getSpec().getNodeName().isEmpty())
            .thenComparingInt(pod -> Math.max(0, PHASES.indexOf(pod.getStatus().getPhase())))
            .thenComparing(Pods::ready)
            .thenComparingInt(DeletionOrder::cost)
            .thenComparingInt(pod -> -crowd.count(pod.getSpec().getNodeName()))
            .thenComparingLong(pod -> -readySince(pod))
            .thenComparingInt(pod -> -restarts(pod))
            .thenComparingLong(pod -> -pod.getMetadata().getCreationTimestamp().getSeconds());
    return pods.stream().sorted(order).limit(count).toList();
  }

  private static int cost(Pod pod) {
    return Objects.requireNonNullElse(
        Ints.tryParse(
            pod.getMetadata()
                .getAnnotationsOrDefault("controller.kubernetes.io/pod-deletion-cost", "")),
        0);
  }

  private static long readySince(Pod pod) {
    return Pods.ready(pod)
        ? Pods.condition(pod, "Ready").orElseThrow().getLastTransitionTime().getSeconds()
        : 0;
  }

  private static int restarts(Pod pod) {
    return pod.getStatus().getContainerStatusesList().stream()
        .mapToInt(ContainerStatus::getRestartCount)
        .max()
        .orElse(0);
  }
}
