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
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** What a node's conditions mean for its status and taints. */
final class NodeTaints {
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

  private NodeTaints() {}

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

  /** The node, with the NoSchedule taints that its conditions and its spec call for. */
  static Node withNoSchedule(Node node, Instant now) {
    Set<String> wanted = new LinkedHashSet<>();
    unhealthy(node).ifPresent(wanted::add);
    PRESSURES.forEach(
        (type, key) ->
            Nodes.condition(node, type)
                .filter(condition -> condition.getStatus().equals("True"))
                .ifPresent(condition -> wanted.add(key)));
    if (node.getSpec().getUnschedulable()) {
      wanted.add(Taints.UNSCHEDULABLE);
    }
    return replace(
        node,
        Taints.NO_SCHEDULE,
        key ->
            HEALTH.contains(key)
                || PRESSURES.containsValue(key)
                || key.equals(Taints.UNSCHEDULABLE),
        wanted,
        now);
  }

  /** The node, with the NoExecute taint that its Ready condition calls for if it is to evict. */
  static Node withNoExecute(Node node, boolean evict, Instant now) {
    return replace(
        node,
        Taints.NO_EXECUTE,
        HEALTH::contains,
        unhealthy(node).filter(key -> evict).stream().toList(),
        now);
  }

  /** Of the taints with this effect, the managed ones become the wanted ones. */
  private static Node replace(
      Node node, String effect, Predicate<String> managed, Collection<String> wanted, Instant now) {
    Set<String> missing = new LinkedHashSet<>(wanted);
    NodeSpec.Builder spec = node.getSpec().toBuilder().clearTaints();
    for (Taint old : node.getSpec().getTaintsList()) {
      if (!old.getEffect().equals(effect)
          || !managed.test(old.getKey())
          || missing.remove(old.getKey())) {
        spec.addTaints(old);
      }
    }
    missing.forEach(
        key -> spec.addTaints(taint(key, effect).toBuilder().setTimeAdded(Times.of(now))));
    return node.toBuilder().setSpec(spec).build();
  }

  private static Taint taint(String key, String effect) {
    return Taint.newBuilder().setKey(key).setEffect(effect).build();
  }
}
