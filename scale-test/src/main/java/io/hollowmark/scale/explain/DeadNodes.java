package io.hollowmark.scale.explain;

import io.hollowmark.k8s.apps.v1.DaemonSet;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Nodes;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.placement.DaemonPlacement;
import io.hollowmark.kube.time.Times;
import io.hollowmark.scale.workload.Words;
import java.util.List;
import java.util.Optional;

/** The pod is on a node that is not Ready or is gone, or only such nodes could take it. */
final class DeadNodes implements PodRule {
  static final String ADVICE =
      "Bring the nodes back, or delete their Node objects so that their pods are removed.";

  private final Workload workload;
  private final Facts facts;
  private final boolean budgetHeld;

  DeadNodes(Workload workload, Facts facts) {
    this.workload = workload;
    this.facts = facts;
    long dead =
        workload.pods().stream()
            .filter(pod -> !Pods.finished(pod) && trouble(DaemonPlacement.nodeOf(pod)).isPresent())
            .count();
    budgetHeld =
        workload.behind() > 0 && dead >= workload.unavailabilityBudget().orElse(Integer.MAX_VALUE);
  }

  static boolean dead(Node node) {
    return !Nodes.ready(node);
  }

  @Override
  public Optional<Blame> blame(Pod pod) {
    String node = DaemonPlacement.nodeOf(pod);
    if (node.isEmpty()) {
      List<Node> candidates =
          Unschedulable.refusal(pod).isPresent() ? facts.room().matching(pod.getSpec()) : List.of();
      return candidates.isEmpty() || !candidates.stream().allMatch(DeadNodes::dead)
          ? Optional.empty()
          : Optional.of(
              new Blame(
                  "dead-nodes",
                  "",
                  candidates.get(0).getMetadata().getName(),
                  "cannot be scheduled, because every node that it could run on is not Ready.",
                  ADVICE));
    }
    return Pods.finished(pod) || !matters(pod, node)
        ? Optional.empty()
        : trouble(node)
            .map(
                trouble ->
                    new Blame(
                        "dead-nodes",
                        "",
                        node,
                        "is "
                            + (Pods.terminating(pod) ? "Terminating " : "")
                            + "on "
                            + node
                            + ", which "
                            + trouble
                            + "."
                            + (budgetHeld
                                ? " Such pods count as unavailable although the status leaves their nodes out, and they use up all of maxUnavailable ("
                                    + workload.unavailabilityBudget().orElseThrow()
                                    + "), so no other pod is replaced."
                                : ""),
                        ADVICE
                            + (budgetHeld ? " Or raise maxUnavailable above their number." : "")));
  }

  /**
   * A DaemonSet no longer wants a pod on a tainted node, and a Deployment has replaced a pod that
   * is Terminating.
   */
  private boolean matters(Pod pod, String nodeName) {
    if (workload.object() instanceof DaemonSet set && !workload.deleted()) {
      return budgetHeld
          || facts
              .snapshot()
              .find(Kinds.NODE, "", nodeName)
              .map(node -> new DaemonPlacement(set).on(node) == DaemonPlacement.Verdict.RUN)
              .orElse(false);
    }
    return !Pods.terminating(pod) || StuckTerminating.blocks(pod, workload);
  }

  private Optional<String> trouble(String name) {
    Optional<Node> node = facts.snapshot().find(Kinds.NODE, "", name);
    if (node.isEmpty()) {
      return name.isEmpty() || !facts.snapshot().has(Kinds.NODE)
          ? Optional.empty()
          : Optional.of("does not exist");
    }
    return node.filter(DeadNodes::dead)
        .map(
            dead ->
                Nodes.condition(dead, "Ready")
                    .map(
                        ready ->
                            "has had Ready="
                                + ready.getStatus()
                                + " for "
                                + Words.age(
                                    facts.since(Times.instant(ready.getLastTransitionTime())))
                                + " ("
                                + ready.getMessage()
                                + ")")
                    .orElse("has never been Ready"));
  }
}
