package io.hollowmark.scheduler.plugin;

import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.kube.placement.Amounts;
import java.util.Map;

/**
 * A pod that waits for a node, or is placed on one. A pod counts as placed from the moment that its
 * node is chosen.
 */
public interface PodView {
  String namespace();

  String name();

  String uid();

  Map<String, String> labels();

  int priority();

  boolean terminating();

  /**
   * What it needs of its node, counting init containers, sidecars, pod-level requests and overhead.
   */
  Amounts requests();

  /**
   * The same, where a container that states no CPU or memory counts for 100m and 200Mi. Pod-level
   * requests count only once the pod is placed.
   */
  Amounts scoringRequests();

  /**
   * Whole for a waiting pod. A placed one keeps its resources, host ports, claims, priority, and
   * pod affinity and anti-affinity.
   */
  PodSpec spec();

  /**
   * Whole for a waiting pod, less managed fields. A placed one keeps what the other methods give,
   * its start time and its {@code DisruptionTarget} condition.
   */
  Pod pod();
}
