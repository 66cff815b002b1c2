package io.hollowmark.explain;

import com.google.common.collect.LinkedHashMultiset;
import com.google.common.collect.Multiset;
import io.hollowmark.explain.workload.Humanize;
import io.hollowmark.k8s.core.v1.Event;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.placement.Amounts;
import io.hollowmark.kube.placement.DaemonPlacement;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Nodes have CPU and memory for the pod, but are full in another way. */
final class NodeLimits {
  private NodeLimits() {}

  static Optional<Cause> podLimit(Pod pod, Workload workload, IndexedSnapshot cluster) {
    if (!Unschedulable.reasons(pod).contains("Too many pods")) {
      return Optional.empty();
    }
    PodDemands demands = new PodDemands(workload.ref(), pod);
    List<NodeInfo> full =
        candidates(pod, cluster)
            .filter(node -> node.insufficient(demands).equals(List.of(Amounts.PODS)))
            .toList();
    return full.stream()
        .findFirst()
        .map(
            node ->
                new Cause(
                    "pod-limit",
                    "Only the limit on pods keeps it off "
                        + Humanize.count(full.size(), "node")
                        + ". Take "
                        + node.name()
                        + ": "
                        + Shortage.describe(node, demands),
                    "Raise the kubelet's maxPods, or "
                        + (DaemonPlacement.nodeOf(pod).isEmpty()
                            ? "add nodes."
                            : "move other pods off these nodes.")
                        + " Lower requests do not help."));
  }

  static Optional<Cause> attachLimit(Pod pod, IndexedSnapshot cluster) {
    if (!Unschedulable.reasons(pod).contains("exceed max volume count")) {
      return Optional.empty();
    }
    cluster.consult(Kinds.CSI_NODE);
    cluster.consult(Kinds.PERSISTENT_VOLUME);
    List<String> limits =
        candidates(pod, cluster)
            .flatMap(
                node -> {
                  Multiset<String> attached = LinkedHashMultiset.create();
                  node.pods().stream()
                      .flatMap(
                          other ->
                              Storage.claimNames(other.pod())
                                  .flatMap(
                                      name ->
                                          cluster
                                              .snapshot()
                                              .find(
                                                  Kinds.PERSISTENT_VOLUME_CLAIM,
                                                  other.owner().namespace(),
                                                  name)
                                              .stream()))
                      .map(claim -> claim.getSpec().getVolumeName())
                      .distinct()
                      .flatMap(
                          name ->
                              cluster.snapshot().find(Kinds.PERSISTENT_VOLUME, "", name).stream())
                      .forEach(
                          volume ->
                              attached.add(
                                  volume
                                      .getSpec()
                                      .getPersistentVolumeSource()
                                      .getCsi()
                                      .getDriver()));
                  return cluster.snapshot().find(Kinds.CSI_NODE, "", node.name()).stream()
                      .flatMap(each -> each.getSpec().getDriversList().stream())
                      .filter(
                          driver ->
                              driver.getAllocatable().hasCount()
                                  && attached.count(driver.getName())
                                          + Storage.claimNames(pod).count()
                                      > driver.getAllocatable().getCount())
                      .map(
                          driver ->
                              "%s has %d of %d for %s"
                                  .formatted(
                                      node.name(),
                                      attached.count(driver.getName()),
                                      driver.getAllocatable().getCount(),
                                      driver.getName()));
                })
            .toList();
    return Optional.of(
        new Cause(
            "attach-limit",
            "The nodes that could take it can attach no more volumes"
                + (limits.isEmpty() ? "." : ": " + Humanize.some(limits) + "."),
            "Add nodes, or raise the CSI driver's limit if the machines allow more. Lower requests do not help."));
  }

  /** For a pod that its node could give no address. */
  static PodProblem podRange(Pod pod, Event failure, IndexedSnapshot cluster) {
    String name = pod.getSpec().getNodeName();
    String numbers =
        cluster
            .nodes()
            .find(name)
            .filter(node -> !node.node().getSpec().getPodCIDR().isEmpty())
            .map(
                node ->
                    " Its pod range is %s, %d pods there need an address, and it admits %d."
                        .formatted(
                            node.node().getSpec().getPodCIDR(),
                            node.pods().stream()
                                .filter(each -> !each.spec().getHostNetwork())
                                .count(),
                            node.allocatable().get(Amounts.PODS)))
            .orElse("");
    return new PodProblem(
        "pod-range-full",
        "",
        name,
        "gets no address on " + name + "." + numbers + "\n" + IndexedSnapshot.quote(failure),
        "Free pod addresses on these nodes, or give them more. Keep maxPods within the range, so that the scheduler sends further pods elsewhere.");
  }

  private static Stream<NodeInfo> candidates(Pod pod, IndexedSnapshot cluster) {
    String pinned = DaemonPlacement.nodeOf(pod);
    return pinned.isEmpty()
        ? cluster.nodes().eligible(pod.getSpec()).stream().map(cluster.nodes()::info)
        : cluster.nodes().find(pinned).stream();
  }
}
