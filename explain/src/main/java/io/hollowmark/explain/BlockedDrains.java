package io.hollowmark.explain;

import static com.google.common.collect.ImmutableSet.toImmutableSet;

import io.hollowmark.explain.snapshot.Snapshot;
import io.hollowmark.explain.workload.Humanize;
import io.hollowmark.explain.workload.Ref;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.policy.v1.PodDisruptionBudget;
import io.hollowmark.k8s.policy.v1.PodDisruptionBudgetSpec;
import io.hollowmark.k8s.policy.v1.PodDisruptionBudgetStatus;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.select.Selector;
import io.hollowmark.kube.wire.ToJson;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** A disruption budget will never let the pods of a cordoned node be evicted. */
final class BlockedDrains {
  private BlockedDrains() {}

  /** Those whose budget, node or workload is chosen. */
  static List<Finding> find(IndexedSnapshot cluster, Predicate<Ref> chosen) {
    Snapshot snapshot = cluster.snapshot();
    Set<String> cordoned =
        snapshot.all(Kinds.NODE).stream()
            .filter(node -> node.getSpec().getUnschedulable())
            .map(node -> node.getMetadata().getName())
            .collect(toImmutableSet());
    Predicate<Pod> toEvict =
        pod ->
            cordoned.contains(pod.getSpec().getNodeName())
                && pod.getStatus().getPhase().equals("Running")
                && !Pods.terminating(pod)
                && !PodDemands.isStatic(pod)
                && !Ref.ownerOf(pod).is(Kinds.DAEMON_SET);
    if (snapshot.all(Kinds.POD).stream().noneMatch(toEvict)
        || !cluster.consult(Kinds.POD_DISRUPTION_BUDGET)) {
      return List.of();
    }
    List<Finding> findings = new ArrayList<>();
    Map<String, String> budgetOfPod = new LinkedHashMap<>();
    for (PodDisruptionBudget budget : snapshot.all(Kinds.POD_DISRUPTION_BUDGET)) {
      Ref ref = Ref.of(Kinds.POD_DISRUPTION_BUDGET, budget.getMetadata());
      List<Pod> covered =
          cluster
              .podsMatching(ref.namespace(), Selector.of(budget.getSpec().getSelector()))
              .filter(pod -> budget.getSpec().hasSelector() && !Pods.finished(pod))
              .toList();
      List<Pod> held = covered.stream().filter(toEvict).toList();
      Optional<String> second =
          held.stream()
              .flatMap(pod -> Stream.ofNullable(budgetOfPod.get(ObjectMetas.key(pod))))
              .findFirst();
      held.forEach(pod -> budgetOfPod.put(ObjectMetas.key(pod), ref.name()));
      if (held.stream()
          .noneMatch(
              pod ->
                  chosen.test(ref)
                      || chosen.test(Workload.ownerOf(pod, snapshot))
                      || chosen.test(
                          new Ref(Kinds.NODE.name(), "", pod.getSpec().getNodeName())))) {
        continue;
      }
      second
          .map(
              other ->
                  new Cause(
                      "drain-blocked",
                      "The budget "
                          + other
                          + " covers the same pods, and a pod under two budgets cannot be evicted.",
                      "Delete one of the budgets "
                          + other
                          + " and "
                          + ref.name()
                          + ", or narrow its selector."))
          .or(() -> exhausted(budget, covered, held, cluster))
          .ifPresent(
              cause ->
                  findings.add(
                      new Finding(
                          cause.name(),
                          ref.toString(),
                          held.size(),
                          held.stream()
                              .map(pod -> pod.getSpec().getNodeName())
                              .distinct()
                              .sorted()
                              .toList(),
                          cause.evidence()
                              + "\nSo a drain of these cordoned nodes cannot evict "
                              + Humanize.some(
                                  held.stream().map(pod -> pod.getMetadata().getName()).toList())
                              + ".",
                          cause.advice())));
    }
    return findings;
  }

  /** A budget that only waits for a replacement to start is doing its job. */
  private static Optional<Cause> exhausted(
      PodDisruptionBudget budget, List<Pod> covered, List<Pod> held, IndexedSnapshot cluster) {
    PodDisruptionBudgetStatus status = budget.getStatus();
    PodDisruptionBudgetSpec spec = budget.getSpec();
    boolean unreadyMayGo =
        spec.getUnhealthyPodEvictionPolicy().equals("AlwaysAllow")
            || (status.getDesiredHealthy() > 0
                && status.getCurrentHealthy() >= status.getDesiredHealthy());
    if (status.getDisruptionsAllowed() > 0
        || status.getObservedGeneration() < budget.getMetadata().getGeneration()
        || (unreadyMayGo && held.stream().noneMatch(Pods::ready))) {
      return Optional.empty();
    }
    String field = spec.hasMinAvailable() ? "minAvailable" : "maxUnavailable";
    String sum =
        "With %s %s it needs %d of %s healthy, and has %d, so it allows no disruption."
            .formatted(
                field,
                ToJson.message(spec).path(field).asText(),
                status.getDesiredHealthy(),
                Humanize.count(status.getExpectedPods(), "pod"),
                status.getCurrentHealthy());
    if (status.getDesiredHealthy() >= status.getExpectedPods()) {
      return Optional.of(
          new Cause(
              "drain-blocked",
              sum,
              spec.hasMinAvailable()
                  ? "Lower minAvailable, or use maxUnavailable: 1, if you can do without a pod for a moment. Or run more replicas than minAvailable asks for."
                  : "Raise maxUnavailable to 1."));
    }
    List<String> stuck =
        covered.stream()
            .filter(
                pod ->
                    !Pods.ready(pod)
                        && cluster.overdue(IndexedSnapshot.createdAt(pod).plus(cluster.patience()))
                        && (Unschedulable.refusal(pod).isPresent()
                            || Containers.statuses(pod)
                                .anyMatch(
                                    each ->
                                        each.getRestartCount() > 0
                                            || each.getState()
                                                .getWaiting()
                                                .getReason()
                                                .matches("Err.*|.*BackOff|.*Error"))
                            || cluster
                                    .since(IndexedSnapshot.createdAt(pod))
                                    .compareTo(Slow.DEADLINE)
                                > 0))
            .map(pod -> pod.getMetadata().getName())
            .toList();
    return stuck.isEmpty()
        ? Optional.empty()
        : Optional.of(
            new Cause(
                "drain-blocked",
                sum + " Not becoming Ready: " + Humanize.some(stuck) + ".",
                "Get those pods Ready, or loosen "
                    + field
                    + ". With unhealthyPodEvictionPolicy: AlwaysAllow, pods that are not Ready can always be evicted."));
  }
}
