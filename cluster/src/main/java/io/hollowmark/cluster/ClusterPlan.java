package io.hollowmark.cluster;

import io.hollowmark.client.config.ClusterAccess;
import io.hollowmark.node.FleetOptions;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The cluster that a command asks for.
 *
 * @param given the user's own cluster, if the control plane is {@code GIVEN}
 * @param givenPodServers where that cluster keeps its pods, if not with its Nodes
 * @param outsideClients whether the user gets a kubeconfig for it
 */
public record ClusterPlan(
    ControlPlane controlPlane,
    @Nullable ClusterAccess given,
    List<ClusterAccess> givenPodServers,
    SchedulerChoice scheduler,
    int schedulerQps,
    int controllerQps,
    FleetOptions nodes,
    boolean outsideClients,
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
        List.of(),
        SchedulerChoice.HOLLOW,
        DEFAULT_QPS,
        DEFAULT_QPS,
        FleetOptions.DEFAULT,
        true,
        1);
  }

  public ClusterPlan withSeed(long other) {
    return new ClusterPlan(
        controlPlane,
        given,
        givenPodServers,
        scheduler,
        schedulerQps,
        controllerQps,
        nodes,
        outsideClients,
        other);
  }

  /** Whether every component runs in this process. */
  public boolean inProcess() {
    return controlPlane == ControlPlane.EMBEDDED && scheduler != SchedulerChoice.UPSTREAM;
  }
}
