package io.hollowmark.explain;

import io.hollowmark.explain.workload.Humanize;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.placement.Amounts;
import io.hollowmark.kube.placement.DaemonPlacement;
import io.hollowmark.kube.placement.NodeFit;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Why a pod does not fit one node, and what would change that.
 *
 * @param evidence sentences about the node, with the numbers
 */
record Shortage(String evidence, String advice) {
  /** The highest priority that a class made by a user may have. */
  private static final int HIGHEST_USER_PRIORITY = 1_000_000_000;

  /** Empty if the pod fits. */
  static Optional<Shortage> of(NodeInfo node, PodDemands pod) {
    if (node.fits(pod)) {
      return Optional.empty();
    }
    if (node.without(other -> Pods.terminating(other.pod())).fits(pod)) {
      return Optional.of(
          new Shortage(
              describe(node, pod) + " It fits once the Terminating pods there are gone.",
              "Wait for those pods to stop."));
    }
    NodeInfo withoutOld = node.without(other -> isOldPod(other, pod));
    if (withoutOld.fits(pod) && pod.owner().is(Kinds.DAEMON_SET)) {
      return Optional.of(
          new Shortage(
              describe(node, pod)
                  + " With maxSurge, its own old pod stays until the new one is Ready.",
              "Set maxSurge to 0 and maxUnavailable to 1 or more, so that the old pod goes first. Each node is then briefly without one."));
    }
    NodeInfo judged = pod.owner().is(Kinds.DAEMON_SET) ? withoutOld : node;
    return Optional.of(new Shortage(describe(judged, pod), advise(judged, pod)));
  }

  private static boolean isOldPod(PodDemands other, PodDemands pod) {
    return other.owner().equals(pod.owner());
  }

  static String describe(NodeInfo node, PodDemands pod) {
    List<String> sentences = new ArrayList<>();
    for (String resource : node.insufficient(pod)) {
      long total = node.allocatable().get(resource);
      sentences.add(
          resource.equals(Amounts.PODS)
              ? "It holds "
                  + Humanize.count(node.pods().size(), "pod")
                  + ", and its limit is "
                  + total
                  + "."
              : "Of %s %s there, %s is free, and it asks for %s."
                  .formatted(
                      Humanize.amount(resource, total),
                      resource,
                      Humanize.amount(
                          resource, Math.max(0, total - node.requested().get(resource))),
                      Humanize.amount(resource, pod.requests().get(resource))));
    }
    node.portHolder(pod)
        .ifPresent(
            holder ->
                sentences.add(
                    name(holder)
                        + " holds host port "
                        + NodeFit.takenPort(pod.ports(), holder.ports()).orElseThrow().port()
                        + "."));
    node.antiAffinityConflict(pod)
        .ifPresent(other -> sentences.add(name(other) + " is there, which anti-affinity forbids."));
    return String.join(" ", sentences);
  }

  private static String name(PodDemands pod) {
    return pod.pod().getMetadata().getName().isEmpty()
        ? "A new pod of " + pod.owner()
        : "Pod " + ObjectMetas.key(pod.pod());
  }

  private static String advise(NodeInfo node, PodDemands pod) {
    List<String> advice = new ArrayList<>();
    List<String> lacking = node.insufficient(pod);
    boolean pinned =
        pod.owner().is(Kinds.DAEMON_SET) || !DaemonPlacement.nodeOf(pod.pod()).isEmpty();
    String makeRoom = pinned ? "move other pods off these nodes" : "add nodes";
    for (String resource : lacking) {
      if (resource.equals(Amounts.PODS)) {
        advice.add("Raise the kubelet's maxPods, or " + makeRoom + ".");
      } else if (node.allocatable().get(resource) == 0) {
        advice.add("Drop its request for " + resource + ", or run it on nodes that have some.");
      } else {
        advice.add(
            "Lower its requests for "
                + resource
                + ", or "
                + (pod.requests().get(resource) > node.allocatable().get(resource)
                    ? "use larger nodes"
                    : makeRoom)
                + ".");
      }
    }
    node.portHolder(pod)
        .ifPresent(
            holder ->
                advice.add(
                    isOldPod(holder, pod)
                        ? "A host port allows one pod for each node: add nodes, run fewer replicas, or drop the host port."
                        : "Use another host port, or keep it and "
                            + holder.owner()
                            + " on different nodes."));
    node.antiAffinityConflict(pod)
        .ifPresent(
            other ->
                advice.add(
                    "Make the anti-affinity preferred instead of required, or " + makeRoom + "."));
    if (pinned
        && !lacking.isEmpty()
        && pod.spec().getPriorityClassName().isEmpty()
        && pod.spec().getNodeName().isEmpty()
        && node.without(
                other ->
                    other.priority() < HIGHEST_USER_PRIORITY
                        && !other.isStatic()
                        && !other.owner().is(Kinds.DAEMON_SET))
            .fits(pod)) {
      advice.add(
          "Or give it a PriorityClass that lets it preempt pods there, which then lose their local data.");
    }
    return String.join(" ", advice);
  }
}
