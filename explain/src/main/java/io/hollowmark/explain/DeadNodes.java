package io.hollowmark.explain;

import io.hollowmark.explain.workload.Humanize;
import io.hollowmark.k8s.apps.v1.DaemonSet;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Nodes;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.placement.DaemonPlacement;
import io.hollowmark.kube.time.Times;
import java.util.List;
import java.util.Optional;

/** The pod is on a node that is not Ready or is gone, or only such nodes could take it. */
final class DeadNodes implements PodRule {
  static final String NO_NODE_ADVICE = "Bring the nodes back, or add others like them.";
  private static final String ADVICE =
      "Bring the nodes back. Or, once you know that the machines are off, delete their Node objects so that their pods are removed. If one still runs, its pods would then run twice, which can corrupt their data.";
  private static final String GONE_ADVICE =
      "kube-controller-manager removes the pods of a deleted node within about a minute. If they stay, check that it is running.";

  private final Workload workload;
  private final IndexedSnapshot cluster;
  private final boolean budgetHeld;

  DeadNodes(Workload workload, IndexedSnapshot cluster) {
    this.workload = workload;
    this.cluster = cluster;
    long dead =
        workload.pods().stream()
            .filter(pod -> !Pods.finished(pod) && failure(DaemonPlacement.nodeOf(pod)).isPresent())
            .count();
    budgetHeld =
        workload.ref().is(Kinds.DAEMON_SET)
            && workload.behind() > 0
            && workload.rolls()
            && dead >= workload.strategy().map(UpdateStrategy::batch).orElse(Integer.MAX_VALUE);
  }

  static boolean dead(Node node) {
    return !Nodes.ready(node);
  }

  @Override
  public Optional<PodProblem> check(Pod pod) {
    String node = DaemonPlacement.nodeOf(pod);
    if (node.isEmpty()) {
      List<Node> candidates =
          Unschedulable.refusal(pod).isPresent()
              ? cluster.nodes().matching(pod.getSpec())
              : List.of();
      return candidates.isEmpty() || !candidates.stream().allMatch(DeadNodes::dead)
          ? Optional.empty()
          : Optional.of(
              new PodProblem(
                  "dead-nodes",
                  "",
                  candidates.get(0).getMetadata().getName(),
                  "cannot be scheduled, because every node that it could run on is not Ready.",
                  NO_NODE_ADVICE));
    }
    return matters(pod, node)
        ? failure(node).map(failure -> onDeadNode(pod, node, failure))
        : Optional.empty();
  }

  private PodProblem onDeadNode(Pod pod, String node, String failure) {
    String evidence =
        "is "
            + (Pods.terminating(pod) ? "Terminating " : "")
            + "on "
            + node
            + ", which "
            + failure
            + ".";
    String advice =
        cluster.snapshot().find(Kinds.NODE, "", node).isPresent() ? ADVICE : GONE_ADVICE;
    if (!budgetHeld) {
      return new PodProblem("dead-nodes", advice, node, evidence, advice);
    }
    UpdateStrategy strategy = workload.strategy().orElseThrow();
    return new PodProblem(
        "dead-nodes",
        advice,
        node,
        evidence
            + " Such pods count as unavailable although the status leaves their nodes out, and they use up all of %s (%d), so no other pod is replaced."
                .formatted(strategy.fields(), strategy.batch()),
        advice + " Or raise " + strategy.fields() + " above their number.");
  }

  /**
   * Whether the workload waits for this pod. Only its kubelet can finish a deletion, unless the pod
   * has ended and a finalizer keeps it. A DaemonSet no longer wants a pod on a tainted node.
   */
  private boolean matters(Pod pod, String nodeName) {
    if (Pods.terminating(pod)) {
      return StuckTerminating.blocks(pod, workload)
          && !(Pods.finished(pod) && pod.getMetadata().getFinalizersCount() > 0);
    }
    if (Pods.finished(pod)) {
      return false;
    }
    return !(workload.object() instanceof DaemonSet set)
        || workload.deleted()
        || budgetHeld
        || cluster
            .snapshot()
            .find(Kinds.NODE, "", nodeName)
            .map(node -> new DaemonPlacement(set).on(node) == DaemonPlacement.Verdict.RUN)
            .orElse(false);
  }

  private Optional<String> failure(String name) {
    Optional<Node> node = cluster.snapshot().find(Kinds.NODE, "", name);
    if (node.isEmpty()) {
      return name.isEmpty() || !cluster.snapshot().has(Kinds.NODE)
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
                                + Humanize.age(
                                    cluster.since(Times.instant(ready.getLastTransitionTime())))
                                + " ("
                                + ready.getMessage()
                                + ")")
                    .orElse("has never been Ready"));
  }
}
