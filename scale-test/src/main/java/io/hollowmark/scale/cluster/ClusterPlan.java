package io.hollowmark.scale.cluster;

import io.hollowmark.kube.config.ClusterAccess;
import io.hollowmark.node.FleetOptions;
import org.jspecify.annotations.Nullable;

/**
 * The cluster that a command asks for.
 *
 * @param given the user's own cluster, if the control plane is {@code GIVEN}
 */
public record ClusterPlan(
    ControlPlane controlPlane,
    @Nullable ClusterAccess given,
    SchedulerChoice scheduler,
    int schedulerQps,
    int controllerQps,
    FleetOptions nodes,
    long seed) {
  /** Whose API server and controllers. */
  public enum ControlPlane {
    EMBEDDED,
    UPSTREAM,
    GIVEN
  }

  /** Who binds pods. */
  public enum SchedulerChoice {
    HOLLOW,
    UPSTREAM,
    NONE
  }

  public static final int DEFAULT_QPS = 5000;

  /** A control plane of Hollowmark's making, with every default. */
  public static ClusterPlan of(ControlPlane controlPlane) {
    return new ClusterPlan(
        controlPlane,
        null,
        SchedulerChoice.HOLLOW,
        DEFAULT_QPS,
        DEFAULT_QPS,
        FleetOptions.DEFAULT,
        1);
  }

  public ClusterPlan withSeed(long other) {
    return new ClusterPlan(
        controlPlane, given, scheduler, schedulerQps, controllerQps, nodes, other);
  }
}
