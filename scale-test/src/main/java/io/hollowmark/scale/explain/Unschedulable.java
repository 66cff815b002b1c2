package io.hollowmark.scale.explain;

import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodCondition;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.placement.DaemonPlacement;
import java.util.Optional;

/** The scheduler has refused the pod. */
record Unschedulable(Workload workload, Facts facts) implements PodRule {
  static final String DAEMON_ADVICE =
      "Lower its requests, move other pods off these nodes, or give it a PriorityClass that lets it preempt them.";

  /** The scheduler's message, if it has refused the pod. */
  static Optional<String> refusal(Pod pod) {
    return Pods.condition(pod, "PodScheduled")
        .filter(
            scheduled ->
                pod.getSpec().getNodeName().isEmpty()
                    && scheduled.getStatus().equals("False")
                    && !scheduled.getReason().equals("SchedulingGated"))
        .map(PodCondition::getMessage);
  }

  @Override
  public Optional<Blame> blame(Pod pod) {
    return refusal(pod)
        .map(
            message -> {
              String node = DaemonPlacement.nodeOf(pod);
              // For a pod that is meant for one node, what the message says of the others means
              // nothing.
              String reasons =
                  node.isEmpty()
                      ? message
                      : message.replaceAll(
                          ",? \\d+ node\\(s\\) didn't satisfy plugin\\(s\\) \\[NodeAffinity]", "");
              String said =
                  reasons.replaceFirst("(?s) (no new claims to deallocate|preemption:).*", "");
              String group = said.replaceAll("\\d+", "");
              if (!node.isEmpty()) {
                return new Blame(
                    "unschedulable",
                    group,
                    node,
                    "is meant for "
                        + node
                        + ", which has no room for it. "
                        + facts
                            .room()
                            .shortageOn(node, pod.getSpec(), workload.ref())
                            .map(sum -> sum + " ")
                            .orElse("")
                        + "The scheduler says: "
                        + said,
                    DAEMON_ADVICE);
              }
              boolean nowhere =
                  facts.snapshot().has(Kinds.NODE)
                      && facts.room().eligible(pod.getSpec()).isEmpty();
              return new Blame(
                  "unschedulable",
                  group,
                  "",
                  "fits on no node. The scheduler says: "
                      + said
                      + (nowhere
                          ? "\n"
                              + String.join(
                                  " ",
                                  NoEligibleNodes.leftOut(
                                      pod.getSpec(), facts.snapshot().all(Kinds.NODE)))
                          : ""),
                  nowhere
                      ? "Correct the node selector, affinity or tolerations, or add nodes that match them."
                      : said.contains("Insufficient") || said.contains("Too many pods")
                          ? "Lower its requests, or add nodes."
                          : "Loosen the constraint that the scheduler names, or add nodes that meet it.");
            });
  }
}
