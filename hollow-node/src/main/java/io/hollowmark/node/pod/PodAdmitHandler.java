package io.hollowmark.node.pod;

import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.k8s.quantity.Quantity;
import io.hollowmark.kube.object.WellKnownLabels;
import io.hollowmark.kube.placement.Amounts;
import io.hollowmark.kube.placement.HostPort;
import io.hollowmark.kube.placement.NodeFit;
import io.hollowmark.kube.placement.NodeMatching;
import io.hollowmark.kube.placement.Taints;
import io.hollowmark.node.numa.NumaZones;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether a node takes a pod, with a kubelet's checks and messages, and counts the
 * resources of admitted pods.
 */
final class PodAdmitHandler {
  /** What one pod holds. */
  record Allocation(String podUid, Amounts amounts, List<HostPort> ports) {}

  private final @Nullable NumaZones zones;
  private final List<HostPort> ports = new ArrayList<>(0);
  private Amounts used = Amounts.NONE;
  private int pods;

  PodAdmitHandler(@Nullable NumaZones zones) {
    this.zones = zones;
  }

  Optional<StatusReason> check(PodSpec pod, Node node) {
    if (zones != null && zones.rejects(pod)) {
      return Optional.of(
          new StatusReason(
              "TopologyAffinityError", "Resources cannot be allocated with Topology locality"));
    }
    if (pod.hasOs()
        && !pod.getOs()
            .getName()
            .equals(node.getMetadata().getLabelsOrDefault(WellKnownLabels.OS, ""))) {
      return Optional.of(
          new StatusReason(
              "PodOSNotSupported", "Failed to admit pod as the OS field doesn't match node OS"));
    }
    return shortage(Amounts.requestedBy(pod), node.getStatus().getAllocatableMap())
        .or(() -> mismatch(pod, node));
  }

  Allocation take(Pod pod) {
    Allocation allocation =
        new Allocation(
            pod.getMetadata().getUid(),
            Amounts.requestedBy(pod.getSpec()),
            List.copyOf(HostPort.of(pod.getSpec())));
    used = used.plus(allocation.amounts());
    pods++;
    ports.addAll(allocation.ports());
    if (zones != null) {
      zones.take(pod);
    }
    return allocation;
  }

  void release(Allocation allocation) {
    used = used.minus(allocation.amounts());
    pods--;
    allocation.ports().forEach(ports::remove);
    if (zones != null) {
      zones.release(allocation.podUid());
    }
  }

  int pods() {
    return pods;
  }

  private Optional<StatusReason> shortage(Amounts wanted, Map<String, Quantity> allocatable) {
    Amounts room = Amounts.of(allocatable);
    // An extended resource that the node does not list may be one of the whole cluster.
    NodeFit fit = new NodeFit(wanted, name -> allocatable.containsKey(name) || !name.contains("/"));
    return fit.insufficient(room, used, pods).stream()
        .findFirst()
        .map(
            name ->
                name.equals(Amounts.PODS)
                    ? outOf(name, 1, pods, room)
                    : outOf(name, wanted.get(name), used.get(name), room));
  }

  private Optional<StatusReason> mismatch(PodSpec pod, Node node) {
    if (!NodeMatching.matches(pod, node)) {
      return predicate("NodeAffinity", "didn't match Pod's node affinity/selector");
    }
    if (NodeFit.takenPort(HostPort.of(pod), ports).isPresent()) {
      return predicate("NodePorts", "didn't have free ports for the requested pod ports");
    }
    return Taints.evicting(node, pod.getTolerationsList())
        .flatMap(taint -> predicate("TaintToleration", "had taints that the pod didn't tolerate"));
  }

  private static StatusReason outOf(String resource, long requested, long used, Amounts room) {
    return new StatusReason(
        "OutOf" + resource,
        "Node didn't have enough resource: "
            + resource
            + ", requested: "
            + requested
            + ", used: "
            + used
            + ", capacity: "
            + room.get(resource));
  }

  private static Optional<StatusReason> predicate(String name, String problem) {
    return Optional.of(new StatusReason(name, "Predicate " + name + " failed: node(s) " + problem));
  }
}
