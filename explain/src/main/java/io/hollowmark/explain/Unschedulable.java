package io.hollowmark.explain;

import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodCondition;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.placement.DaemonPlacement;
import java.util.Optional;

/** The scheduler has found no node for the pod. */
record Unschedulable(Workload workload, IndexedSnapshot cluster) implements PodRule {
  static final String CAUSE = "unschedulable";

  /**
   * By the scheduler's reasons. Taints, cordons and selectors are left out: nearly every cluster
   * has nodes that they rightly exclude.
   */
  private static final AdviceTable ADVICE =
      new AdviceTable()
          .when("Insufficient ([\\w./-]*\\w)", "Lower its requests for $1, or make room for it.")
          .when("Too many pods", "Raise the kubelet's maxPods, or make room for it.")
          .when("didn't have free ports", "Free its host port on a node, or use another.")
          .when(
              "didn't match pod affinity rules",
              "Start the pods that its affinity asks for, or make room beside them.")
          .when(
              "anti-affinity rules",
              "Add nodes that the anti-affinity allows, or make it preferred instead of required.")
          .when(
              "topology spread constraints(?! \\(missing)",
              "Check that every domain that its spread constraints count has a node that can take it.")
          .when(
              "missing required label",
              "Give the nodes the label that its spread constraints use as topologyKey.")
          .when(
              "volume node affinity conflict|PersistentVolume's node affinity|no available volume zone",
              "Provide a node with room where its volume is.")
          .when(
              "persistentvolumeclaim \"([^\"]+)\" not found",
              "Create the PersistentVolumeClaim $1, or correct its name.")
          .when(
              "unbound immediate PersistentVolumeClaims|didn't find available persistent volumes",
              "Find out why its claim has no volume: kubectl describe pvc.");

  /** The scheduler's message, if it has refused the pod. */
  static Optional<String> refusal(Pod pod) {
    return Pods.condition(pod, "PodScheduled")
        .filter(
            scheduled ->
                pod.getSpec().getNodeName().isEmpty()
                    && scheduled.getStatus().equals("False")
                    && !scheduled.getReason().equals("SchedulingGated")
                    && !SchedulerError.reportedBy(scheduled))
        .map(PodCondition::getMessage);
  }

  /** The refusal without what it says of preemption. Empty if there is none. */
  static String reasons(Pod pod) {
    return refusal(pod)
        .orElse("")
        .replaceFirst("(?s) (no new claims to deallocate|preemption:).*", "");
  }

  @Override
  public Optional<PodProblem> check(Pod pod) {
    return refusal(pod)
        .map(
            message -> {
              String reasons = reasons(pod);
              String nominated = pod.getStatus().getNominatedNodeName();
              if (!nominated.isEmpty()) {
                return new PodProblem(
                    CAUSE,
                    "nominated",
                    nominated,
                    "has preempted pods on " + nominated + ", and waits for them to stop.",
                    "Wait for those pods to stop.");
              }
              String node = DaemonPlacement.nodeOf(pod);
              return node.isEmpty() ? onAnyNode(pod, reasons) : onItsNode(pod, node, reasons);
            });
  }

  /** For a pod that is meant for one node, what the message says of the others means nothing. */
  private PodProblem onItsNode(Pod pod, String node, String message) {
    String reasons =
        message.replaceAll(",? \\d+ node\\(s\\) didn't satisfy plugin\\(s\\) \\[NodeAffinity]", "");
    Optional<Shortage> shortage =
        cluster
            .nodes()
            .find(node)
            .flatMap(info -> Shortage.of(info, new PodDemands(workload.ref(), pod)));
    String advice = shortage.map(Shortage::advice).orElseGet(() -> ADVICE.all(reasons));
    return new PodProblem(
        CAUSE,
        withoutNumbers(reasons) + advice,
        node,
        "is meant for "
            + node
            + shortage
                .map(each -> ", which has no room for it. " + each.evidence())
                .orElse(", which cannot take it.")
            + " The scheduler says: "
            + reasons,
        advice);
  }

  private PodProblem onAnyNode(Pod pod, String reasons) {
    String evidence =
        (reasons.contains("nodes are available") || reasons.contains("no nodes available")
                ? "fits on no node."
                : "was not scheduled.")
            + " The scheduler says: "
            + reasons;
    if (!cluster.snapshot().has(Kinds.NODE) || !cluster.nodes().eligible(pod.getSpec()).isEmpty()) {
      return new PodProblem(CAUSE, withoutNumbers(reasons), "", evidence, ADVICE.all(reasons));
    }
    return new PodProblem(
        CAUSE,
        withoutNumbers(reasons),
        "",
        (evidence
                + "\n"
                + String.join(
                    " ",
                    NoEligibleNodes.leftOut(pod.getSpec(), cluster.snapshot().all(Kinds.NODE))))
            .strip(),
        NoEligibleNodes.advice(pod.getSpec(), cluster.nodes()));
  }

  private static String withoutNumbers(String text) {
    return text.replaceAll("\\d+", "");
  }
}
