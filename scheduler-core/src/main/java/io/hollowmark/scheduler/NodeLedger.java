package io.hollowmark.scheduler;

import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.placement.Amounts;
import io.hollowmark.scheduler.plugin.NodeView;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

/** What is on one node, bindings in flight included. */
final class NodeLedger implements NodeView {
  private final Map<String, Amounts> pods = new HashMap<>();
  private Node node = Node.getDefaultInstance();
  private Amounts allocatable = Amounts.NONE;
  private Amounts requested = Amounts.NONE;

  void set(Node current) {
    node = current;
    allocatable = Amounts.of(current.getStatus().getAllocatableMap());
  }

  void add(Pod pod) {
    Amounts wanted = Amounts.requestedBy(pod.getSpec());
    if (pods.putIfAbsent(pod.getMetadata().getUid(), wanted) == null) {
      requested = requested.plus(wanted);
    }
  }

  void remove(Pod pod) {
    requested =
        requested.minus(
            Objects.requireNonNullElse(pods.remove(pod.getMetadata().getUid()), Amounts.NONE));
  }

  @Override
  public Node node() {
    return node;
  }

  @Override
  public Amounts allocatable() {
    return allocatable;
  }

  @Override
  public Amounts requested() {
    return requested;
  }

  @Override
  public int podCount() {
    return pods.size();
  }
}
