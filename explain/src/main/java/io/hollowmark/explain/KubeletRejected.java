package io.hollowmark.explain;

import io.hollowmark.explain.snapshot.Snapshot;
import io.hollowmark.k8s.apps.v1.DaemonSet;
import io.hollowmark.k8s.core.v1.Event;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodStatus;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Nodes;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.placement.DaemonPlacement;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** A kubelet has refused or evicted the pod. */
final class KubeletRejected implements PodRule {
  private static final String CAUSE = "kubelet-rejected";
  private static final Pattern REASONS =
      Pattern.compile(
          "OutOf.*|NodeAffinity|NodePorts|NodeName|TaintToleration|UnexpectedAdmissionError|TopologyAffinityError|SMTAlignmentError|SysctlForbidden|AppArmor|PodOSNotSupported|PodOSSelectorNodeLabelDoesNotMatch|NodeShutdown|Evicted");
  private static final AdviceTable ADVICE =
      new AdviceTable()
          .when(
              "Evicted.*(?:exceeds the (?:total )?limit|exceeded its local ephemeral storage limit)",
              "Raise its limit on local storage, or make it write less.")
          .when(
              "Evicted.*(?:low on resource|had condition)",
              "Relieve the pressure on these nodes, and give its containers requests that cover what they use.")
          .when(
              "OutOf",
              "The kubelet counts less room than the scheduler does. Look on these nodes for static pods, and for pods that name their node.")
          .when("NodePorts", "Free its host port on these nodes, or use another.")
          .when(
              "NodeAffinity|TaintToleration",
              "Check that these nodes' labels and taints still suit it.")
          .when(
              "TopologyAffinityError|SMTAlignmentError",
              "Fit its requests to the nodes' topology and CPU policies, or use a scheduler that knows them.")
          .when(
              "UnexpectedAdmissionError",
              "Check the device plugins and resource managers on these nodes.")
          .when(
              "SysctlForbidden",
              "Take the sysctl out of the template, or allow it in the kubelet's allowedUnsafeSysctls.")
          .when("AppArmor", "Load its AppArmor profile on these nodes, or keep it off them.")
          .when("PodOS", "Select nodes of its operating system with the label kubernetes.io/os.");

  private final Workload workload;
  private final Map<String, Event> rejections;
  private final Instant newestReady;

  KubeletRejected(Workload workload, IndexedSnapshot cluster) {
    this.workload = workload;
    rejections = rejections(workload, cluster);
    newestReady =
        workload.pods().stream()
            .filter(Pods::ready)
            .map(IndexedSnapshot::createdAt)
            .max(Comparator.naturalOrder())
            .orElse(Instant.EPOCH);
  }

  /** A rejected daemon pod is deleted and made again, so at times only Events show it. */
  static Optional<Finding> withoutPods(Workload workload, IndexedSnapshot cluster) {
    Map<String, Event> rejections = rejections(workload, cluster);
    return rejections.values().stream()
        .findFirst()
        .map(
            event ->
                new Finding(
                    CAUSE,
                    workload.ref().toString(),
                    rejections.size(),
                    List.copyOf(rejections.keySet()),
                    event.getSource().getHost()
                        + " rejected the last pod there. "
                        + IndexedSnapshot.quote(event),
                    ADVICE.first(IndexedSnapshot.quote(event))));
  }

  @Override
  public Optional<PodProblem> check(Pod pod) {
    String node = DaemonPlacement.nodeOf(pod);
    PodStatus status = pod.getStatus();
    boolean replaced =
        !workload.ref().is(Kinds.DAEMON_SET)
            && IndexedSnapshot.createdAt(pod).isBefore(newestReady);
    if (status.getPhase().equals("Failed")
        && REASONS.matcher(status.getReason()).matches()
        && !replaced) {
      return Optional.of(
          new PodProblem(
              CAUSE,
              status.getReason(),
              node,
              "failed on " + node + " with " + status.getReason() + ": " + status.getMessage(),
              workload.object() != null && !workload.template().getNodeName().isEmpty()
                  ? "Take nodeName out of the template, so that the scheduler chooses a node that suits it."
                  : ADVICE.first(status.getReason() + ": " + status.getMessage())));
    }
    return Optional.ofNullable(rejections.get(node))
        .map(
            event ->
                new PodProblem(
                    CAUSE,
                    event.getReason(),
                    node,
                    "follows one that " + node + " rejected. " + IndexedSnapshot.quote(event),
                    ADVICE.first(IndexedSnapshot.quote(event))));
  }

  /** The newest rejection on each node that has not accepted a pod of this DaemonSet since. */
  private static Map<String, Event> rejections(Workload workload, IndexedSnapshot cluster) {
    Map<String, Event> byNode = new TreeMap<>();
    if (workload.object() instanceof DaemonSet set) {
      cluster.podWarnings(workload.ref()).stream()
          .filter(
              event ->
                  REASONS.matcher(event.getReason()).matches()
                      && !Snapshot.timeOf(event).isBefore(IndexedSnapshot.createdAt(set))
                      && cluster
                          .snapshot()
                          .find(Kinds.NODE, "", event.getSource().getHost())
                          .filter(Nodes::ready)
                          .isPresent())
          .forEach(event -> byNode.putIfAbsent(event.getSource().getHost(), event));
      workload.pods().stream()
          .filter(pod -> pod.getStatus().hasStartTime() && !Pods.finished(pod))
          .forEach(pod -> byNode.remove(pod.getSpec().getNodeName()));
    }
    return byNode;
  }
}
