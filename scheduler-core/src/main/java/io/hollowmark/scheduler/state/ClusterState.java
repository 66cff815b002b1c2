package io.hollowmark.scheduler.state;

import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.Nodes;
import io.hollowmark.scheduler.plugin.Change;
import io.hollowmark.scheduler.plugin.PodView;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The nodes and what takes up room on them: bound pods, pods whose binding is under way, and
 * nominations. Confined to one loop.
 */
public final class ClusterState {
  private final Consumer<Change> changes;
  private final Map<String, NodeState> nodes = new LinkedHashMap<>();
  private final Map<String, PlacedPod> placed = new LinkedHashMap<>();
  private final Map<String, NodeState> nominations = new LinkedHashMap<>();
  private final Cohorts cohorts = new Cohorts();
  private @Nullable List<NodeState> order;

  public ClusterState(Consumer<Change> changes) {
    this.changes = changes;
  }

  /** One node from each zone in turn, so that any stretch of them is a fair sample. */
  public List<NodeState> nodes() {
    if (order == null) {
      order = interleaved();
    }
    return order;
  }

  public Optional<NodeState> node(String name) {
    return Optional.ofNullable(nodes.get(name)).filter(NodeState::exists);
  }

  public Cohorts cohorts() {
    return cohorts;
  }

  /** A live view. */
  public Set<String> placedUids() {
    return Collections.unmodifiableSet(placed.keySet());
  }

  /** Takes a node that {@link NodeState#trim} has cut down. */
  public void putNode(Node current) {
    NodeState node = entry(current.getMetadata().getName());
    if (node.node().equals(current)) {
      return;
    }
    Optional<Node> before = node.exists() ? Optional.of(node.node()) : Optional.empty();
    node.set(current);
    if (before.isEmpty() || !Nodes.zone(before.get()).equals(Nodes.zone(current))) {
      order = null;
    }
    changes.accept(new Change.NodeChanged(before, node));
  }

  public void removeNode(String name) {
    node(name)
        .ifPresent(
            node -> {
              Node before = node.node();
              node.set(Node.getDefaultInstance());
              order = null;
              dropIfUnused(node);
              changes.accept(new Change.NodeRemoved(before));
            });
  }

  /**
   * Takes a pod that the server shows as bound, in place of whatever was known or assumed of it.
   */
  public void putBound(Pod pod) {
    Traits traits = Traits.of(pod);
    String node = pod.getSpec().getNodeName();
    PlacedPod known = placed.get(pod.getMetadata().getUid());
    if (known != null && known.traits.equals(traits) && known.node.name().equals(node)) {
      known.noteStatus(pod);
      return;
    }
    removePod(pod.getMetadata().getUid());
    PlacedPod fresh =
        new PlacedPod(traits, pod.getMetadata().getName(), pod.getMetadata().getUid(), entry(node));
    fresh.noteStatus(pod);
    place(fresh);
  }

  /** Counts a pod as placed ahead of its binding. */
  public void assume(WaitingPod pod, String node) {
    place(new PlacedPod(pod.traits, pod.name(), pod.uid(), entry(node)));
  }

  public void removePod(String uid) {
    PlacedPod pod = placed.remove(uid);
    if (pod != null) {
      pod.node.remove(pod);
      cohorts.remove(pod);
      dropIfUnused(pod.node);
      changes.accept(new Change.PodRemoved(pod, pod.node));
    }
  }

  public Optional<NodeState> nomination(String uid) {
    return Optional.ofNullable(nominations.get(uid));
  }

  /** The pod must have no nomination. */
  public void nominate(PodView pod, String name) {
    NodeState node = entry(name);
    nominations.put(pod.uid(), node);
    node.setNominated(Stream.concat(node.nominated().stream(), Stream.of(pod)).toList());
  }

  public void dropNomination(String uid) {
    NodeState node = nominations.remove(uid);
    if (node != null) {
      node.setNominated(node.nominated().stream().filter(pod -> !pod.uid().equals(uid)).toList());
      dropIfUnused(node);
    }
  }

  private void place(PlacedPod pod) {
    placed.put(pod.uid(), pod);
    pod.node.add(pod);
    cohorts.add(pod);
    changes.accept(new Change.PodPlaced(pod, pod.node));
  }

  private NodeState entry(String name) {
    return nodes.computeIfAbsent(name, NodeState::new);
  }

  private void dropIfUnused(NodeState node) {
    if (!node.exists() && node.pods().isEmpty() && node.nominated().isEmpty()) {
      nodes.remove(node.name());
    }
  }

  private List<NodeState> interleaved() {
    Map<String, Queue<NodeState>> zones = new LinkedHashMap<>();
    for (NodeState node : nodes.values()) {
      if (node.exists()) {
        zones.computeIfAbsent(Nodes.zone(node.node()), zone -> new ArrayDeque<>()).add(node);
      }
    }
    List<NodeState> all = new ArrayList<>(nodes.size());
    Queue<Queue<NodeState>> turns = new ArrayDeque<>(zones.values());
    while (!turns.isEmpty()) {
      Queue<NodeState> zone = turns.remove();
      all.add(zone.remove());
      if (!zone.isEmpty()) {
        turns.add(zone);
      }
    }
    return List.copyOf(all);
  }
}
