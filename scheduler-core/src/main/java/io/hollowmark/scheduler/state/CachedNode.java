package io.hollowmark.scheduler.state;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Interner;
import com.google.common.collect.Interners;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.NodeSpec;
import io.hollowmark.k8s.core.v1.NodeStatus;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.WellKnownLabels;
import io.hollowmark.kube.placement.Amounts;
import io.hollowmark.scheduler.plugin.NodeView;
import io.hollowmark.scheduler.plugin.PodView;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One node and its pods. It outlasts its Node object while pods name it, since the two arrive by
 * different watches.
 */
public final class CachedNode implements NodeView {
  private static final Interner<Amounts> SIZES = Interners.newWeakInterner();

  private final String name;
  private final List<PodView> pods = new ArrayList<>(0);
  private final List<PodView> readOnlyPods = Collections.unmodifiableList(pods);
  private List<PodView> nominated = List.of();
  private Node node = Node.getDefaultInstance();
  private Map<String, String> labels = Map.of();

  // Every attempt reads these of hundreds of nodes, and its time goes to cache misses. So they lie
  // in this object, or in one that nodes share.
  private NodeSpec spec = NodeSpec.getDefaultInstance();
  private Amounts allocatable = Amounts.NONE;
  private @Nullable String hostname;
  private @Nullable String zone;
  private int podCount;
  private long milliCpu;
  private long memory;
  private Map<String, Long> others = Map.of();
  private long scoringMilliCpu;
  private long scoringMemory;
  private Map<String, Long> scoringOthers = Map.of();

  CachedNode(String name) {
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
    spec = current.getSpec();
    // Interned keys are shared by all nodes, so a look-up finds them in the processor's cache.
    Map<String, String> shared = new LinkedHashMap<>();
    current
        .getMetadata()
        .getLabelsMap()
        .forEach((key, value) -> shared.put(key.intern(), value.intern()));
    labels = ImmutableMap.copyOf(shared);
    hostname = labels.get(WellKnownLabels.HOSTNAME);
    zone = labels.get(WellKnownLabels.ZONE);
    allocatable = SIZES.intern(Amounts.of(current.getStatus().getAllocatableMap()));
  }

  void add(PodView pod) {
    pods.add(pod);
    setSums(requested().plus(pod.requests()), scoringRequested().plus(pod.scoringRequests()));
  }

  /** Sums afresh, because a sum that has saturated cannot be subtracted from. */
  void remove(PodView pod) {
    pods.remove(pod);
    Amounts requested = Amounts.NONE;
    Amounts scoring = Amounts.NONE;
    for (PodView other : pods) {
      requested = requested.plus(other.requests());
      scoring = scoring.plus(other.scoringRequests());
    }
    setSums(requested, scoring);
  }

  private void setSums(Amounts requested, Amounts scoring) {
    podCount = pods.size();
    milliCpu = requested.milliCpu();
    memory = requested.memory();
    others = requested.others();
    scoringMilliCpu = scoring.milliCpu();
    scoringMemory = scoring.memory();
    scoringOthers = scoring.others();
  }

  @Override
  public NodeSpec spec() {
    return spec;
  }

  @Override
  public int podCount() {
    return podCount;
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
  public @Nullable String label(String key) {
    return key.equals(WellKnownLabels.HOSTNAME)
        ? hostname
        : key.equals(WellKnownLabels.ZONE) ? zone : labels.get(key);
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
    return new Amounts(milliCpu, memory, others);
  }

  @Override
  public Amounts scoringRequested() {
    return new Amounts(scoringMilliCpu, scoringMemory, scoringOthers);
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
    return DryRunNode.of(this).with(pod);
  }

  @Override
  public NodeView without(List<PodView> gone) {
    return DryRunNode.of(this).without(gone);
  }

  @Override
  public String toString() {
    return name;
  }
}
