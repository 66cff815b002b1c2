package io.hollowmark.scheduler.plugin;

import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.NodeSpec;
import io.hollowmark.kube.placement.Amounts;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A node with the pods placed there. A filter may be shown a supposed one: with nominated pods
 * added, or the victims of a preemption removed.
 */
public interface NodeView {
  String name();

  Map<String, String> labels();

  /**
   * One of its {@link #labels}, or null. The hostname and the zone are cheaper to reach this way.
   */
  default @Nullable String label(String key) {
    return labels().get(key);
  }

  /** Its labels, annotations, taints, {@code unschedulable}, capacity, allocatable and images. */
  Node node();

  /** The taints and {@code unschedulable} of {@link #node}, and cheaper to reach. */
  NodeSpec spec();

  Amounts allocatable();

  /** The sum of its pods' {@link PodView#requests}. */
  Amounts requested();

  /** The sum of its pods' {@link PodView#scoringRequests}. */
  Amounts scoringRequested();

  List<PodView> pods();

  /** The size of {@link #pods}, and cheaper to reach. */
  int podCount();

  /**
   * The pods that are only supposed to be here. A filter that has counted pods across the cluster
   * must add them.
   */
  List<PodView> added();

  /**
   * The pods that are only supposed to be gone. A filter that has counted pods across the cluster
   * must take them off.
   */
  List<PodView> removed();

  /** Supposes one more pod. */
  NodeView with(PodView pod);

  /** Supposes some of its pods gone. */
  NodeView without(List<PodView> pods);
}
