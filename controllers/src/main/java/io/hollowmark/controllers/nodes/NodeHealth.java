package io.hollowmark.controllers.nodes;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableSet;
import io.hollowmark.controllers.queue.Conditions;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.NodeCondition;
import io.hollowmark.k8s.core.v1.NodeSpec;
import io.hollowmark.k8s.core.v1.NodeStatus;
import io.hollowmark.k8s.core.v1.Taint;
import io.hollowmark.kube.object.Nodes;
import io.hollowmark.kube.placement.Taints;
import io.hollowmark.kube.time.Times;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** What a node's conditions mean for its status and taints. */
final class NodeHealth {
  private static final String PREFIX = "node.kubernetes.io/";
  private static final Map<String, String> PRESSURES =
      ImmutableMap.of(
          "MemoryPressure",
          PREFIX + "memory-pressure",
          "DiskPressure",
          PREFIX + "disk-pressure",
          "PIDPressure",
          PREFIX + "pid-pressure",
          "NetworkUnavailable",
          PREFIX + "network-unavailable");
  private static final Set<String> HEALTH = ImmutableSet.of(Taints.NOT_READY, Taints.UNREACHABLE);

  private NodeHealth() {}

  /** The node, with every condition that its kubelet reports Unknown. */
  static Node silent(Node node, Instant now) {
    NodeStatus.Builder status = node.getStatus().toBuilder();
    for (String type : List.of("Ready", "MemoryPressure", "DiskPressure", "PIDPressure")) {
      Optional<NodeCondition> condition = Nodes.condition(node, type);
      if (condition.isEmpty()) {
        Conditions.set(
            status,
            type,
            "Unknown",
            "NodeStatusNeverUpdated",
            "Kubelet never posted node status.",
            now);
      } else if (!condition.get().getStatus().equals("Unknown")) {
        Conditions.set(
            status,
            type,
            "Unknown",
            "NodeStatusUnknown",
            "Kubelet stopped posting node status.",
            now);
      }
    }
    return node.toBuilder().setStatus(status).build();
  }

  /** The key of the taint that the Ready condition calls for. */
  static Optional<String> unhealthy(Node node) {
    return Nodes.condition(node, "Ready")
        .map(NodeCondition::getStatus)
        .filter(status -> !status.equals("True"))
        .map(status -> status.equals("False") ? Taints.NOT_READY : Taints.UNREACHABLE);
  }

  static boolean evicting(Node node) {
    return node.getSpec().getTaintsList().stream()
        .anyMatch(
            taint ->
                taint.getEffect().equals(Taints.NO_EXECUTE) && HEALTH.contains(taint.getKey()));
  }

  /**
   * @param evict whether an unhealthy node is to drive its pods away too
   */
  static Node tainted(Node node, boolean evict, Instant now) {
    Set<Taint> wanted = new LinkedHashSet<>();
    unhealthy(node)
        .ifPresent(
            key -> {
              wanted.add(taint(key, Taints.NO_SCHEDULE));
              if (evict) {
                wanted.add(taint(key, Taints.NO_EXECUTE));
              }
            });
    PRESSURES.forEach(
        (type, key) ->
            Nodes.condition(node, type)
                .filter(condition -> condition.getStatus().equals("True"))
                .ifPresent(condition -> wanted.add(taint(key, Taints.NO_SCHEDULE))));
    if (node.getSpec().getUnschedulable()) {
      wanted.add(taint(Taints.UNSCHEDULABLE, Taints.NO_SCHEDULE));
    }
    NodeSpec.Builder spec = node.getSpec().toBuilder().clearTaints();
    node.getSpec().getTaintsList().stream()
        .filter(old -> wanted.remove(taint(old.getKey(), old.getEffect())) || !ours(old))
        .forEach(spec::addTaints);
    wanted.forEach(added -> spec.addTaints(added.toBuilder().setTimeAdded(Times.of(now))));
    return node.toBuilder().setSpec(spec).build();
  }

  private static boolean ours(Taint taint) {
    return HEALTH.contains(taint.getKey())
        || (taint.getEffect().equals(Taints.NO_SCHEDULE)
            && (PRESSURES.containsValue(taint.getKey())
                || taint.getKey().equals(Taints.UNSCHEDULABLE)));
  }

  private static Taint taint(String key, String effect) {
    return Taint.newBuilder().setKey(key).setEffect(effect).build();
  }
}
