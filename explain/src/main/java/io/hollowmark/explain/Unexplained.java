package io.hollowmark.explain;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.Multiset;
import com.google.common.collect.TreeMultiset;
import com.google.protobuf.Message;
import io.hollowmark.explain.workload.RolloutStatus;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.object.Pods;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** No rule applies: gives the facts. */
final class Unexplained {
  private Unexplained() {}

  static Finding of(Workload workload, IndexedSnapshot cluster) {
    Message object = workload.object();
    Multiset<String> phases =
        workload.pods().stream()
            .map(
                pod ->
                    Pods.terminating(pod)
                        ? "Terminating"
                        : Pods.ready(pod)
                            ? "Ready"
                            : (pod.getStatus().getPhase() + " " + pod.getStatus().getReason())
                                .strip())
            .collect(Collectors.toCollection(TreeMultiset::create));
    return new Finding(
        "unexplained",
        workload.ref().toString(),
        Math.max(workload.behind(), workload.rollout().wanted() - workload.rollout().available()),
        List.of(),
        counts(workload)
            + " Pods: "
            + (phases.isEmpty()
                ? "none in the input"
                : phases.entrySet().stream()
                    .map(phase -> phase.getCount() + " " + phase.getElement())
                    .collect(joining(", ")))
            + "."
            + (workload.rollout().failure().isEmpty()
                ? ""
                : "\nIt has failed: " + workload.rollout().failure())
            + Optional.ofNullable(object)
                .flatMap(known -> cluster.warning(workload.ref(), ObjectMetas.of(known)))
                .map(event -> "\n" + IndexedSnapshot.quote(event))
                .orElse(""),
        "Run kubectl describe on it, and read kube-controller-manager's log.");
  }

  static String counts(Workload workload) {
    RolloutStatus rollout = workload.rollout();
    return workload.ref().is(Kinds.JOB)
        ? rollout.updated() + " active, " + rollout.available() + " succeeded."
        : rollout.wanted()
            + " wanted, "
            + rollout.updated()
            + " updated, "
            + rollout.available()
            + " available.";
  }
}
