package io.hollowmark.scheduler.state;

import com.google.common.collect.Interner;
import com.google.common.collect.Interners;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.NodeSpec;
import io.hollowmark.k8s.core.v1.NodeStatus;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.placement.Amounts;
import io.hollowmark.scheduler.plugin.NodeView;
import io.hollowmark.scheduler.plugin.PodView;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * One node and its pods. It outlasts its Node object while pods name it, since the two arrive by
 * different watches.
 */
public final class NodeState implements NodeView {
  private static final Interner<Amounts> SIZES = Interners.newWeakInterner();

  private final String name;
  private final List<PodView> pods = new ArrayList<>(0);
  private final List<PodView> readOnlyPods = Collections.unmodifiableList(pods);
  private List<PodView> nominated = List.of();
  private Node node = Node.getDefaultInstance();
  private Map<String, String> labels = Map.of();
  private Amounts allocatable = Amounts.NONE;
  private Amounts requested = Amounts.NONE;
  private Amounts scoringRequested = Amounts.NONE;

  NodeState(String name) {
    this.name = name;
  }

  /** Cuts a node down to {@link NodeView#node}, which heartbeats leave unchanged. */
  public static Node trim(Node whole) {
    ObjectMeta metadata = whole.getMetadata();
    NodeStatus status = whole.getStatus();
    Node.Builder node =
        Node.newBuilder()
            .setMetadata(
                ObjectMeta.newBuilder()
                    .setName(metadata.getName())
                    .putAllLabels(metadata.getLabelsMap())
                    .putAllAnnotations(metadata.getAnnotationsMap()))
            .setStatus(
                NodeStatus.newBuilder()
                    .putAllCapacity(status.getCapacityMap())
                    .putAllAllocatable(status.getAllocatableMap())
                    .addAllImages(status.getImagesList()));
    if (whole.getSpec().getUnschedulable() || whole.getSpec().getTaintsCount() > 0) {
      node.setSpec(
          NodeSpec.newBuilder()
              .setUnschedulable(whole.getSpec().getUnschedulable())
              .addAllTaints(whole.getSpec().getTaintsList()));
    }
    return node.build();
  }

  /**
   * The node as a pod must expect it: with the pods nominated for it that have at least that pod's
   * priority.
   */
  public NodeView withRivalsOf(PodView pod, NodeView supposed) {
    NodeView view = supposed;
    for (PodView rival : nominated) {
      if (rival.priority() >= pod.priority() && !rival.uid().equals(pod.uid())) {
        view = view.with(rival);
      }
    }
    return view;
  }

  public List<PodView> nominated() {
    return nominated;
  }

  void setNominated(List<PodView> current) {
    nominated = current;
  }

  boolean exists() {
    return node.hasMetadata();
  }

  void set(Node current) {
    node = current;
    // Interned keys are shared by all nodes, so a look-up finds them in the processor's cache.
    Map<String, String> shared = new HashMap<>();
    current
        .getMetadata()
        .getLabelsMap()
        .forEach((key, value) -> shared.put(key.intern(), value.intern()));
    labels = Map.copyOf(shared);
    allocatable = SIZES.intern(Amounts.of(current.getStatus().getAllocatableMap()));
  }

  void add(PodView pod) {
    pods.add(pod);
    requested = requested.plus(pod.requests());
    scoringRequested = scoringRequested.plus(pod.scoringRequests());
  }

  /** Sums afresh, because a sum that has saturated cannot be subtracted from. */
  void remove(PodView pod) {
    List<PodView> others = new ArrayList<>(pods);
    others.remove(pod);
    pods.clear();
    requested = Amounts.NONE;
    scoringRequested = Amounts.NONE;
    others.forEach(this::add);
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public Map<String, String> labels() {
    return labels;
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
  public Amounts scoringRequested() {
    return scoringRequested;
  }

  @Override
  public List<PodView> pods() {
    return readOnlyPods;
  }

  @Override
  public List<PodView> added() {
    return List.of();
  }

  @Override
  public List<PodView> removed() {
    return List.of();
  }

  @Override
  public NodeView with(PodView pod) {
    return SupposedNode.of(this).with(pod);
  }

  @Override
  public NodeView without(List<PodView> gone) {
    return SupposedNode.of(this).without(gone);
  }

  @Override
  public String toString() {
    return name;
  }
}
