package io.hollowmark.cli;

import io.hollowmark.kube.config.ClusterAccess;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.scale.cluster.ClusterPlan;
import io.hollowmark.scale.cluster.ClusterPlan.ControlPlane;
import io.hollowmark.scale.cluster.ClusterPlan.SchedulerChoice;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The flags that {@code run} and {@code up} share. */
final class ClusterFlags {
  private enum Started {
    EMBEDDED,
    UPSTREAM
  }

  @Option(
      names = "--control-plane",
      paramLabel = "embedded|upstream",
      description =
          "Hollowmark's own (default), or etcd, kube-apiserver and kube-controller-manager from KUBE_BIN or PATH.")
  private @Nullable Started controlPlane;

  @Option(
      names = "--scheduler",
      paramLabel = "hollow|upstream|none",
      description = "Who binds pods. Default: none with --kubeconfig, else hollow.")
  private @Nullable SchedulerChoice scheduler;

  @Option(
      names = "--scheduler-qps",
      paramLabel = "N",
      description = "The scheduler's requests a second. Default: ${DEFAULT-VALUE}.")
  private int schedulerQps = ClusterPlan.DEFAULT_QPS;

  @Option(
      names = "--controller-qps",
      paramLabel = "N",
      description = "Each controller's requests a second. Default: ${DEFAULT-VALUE}.")
  private int controllerQps = ClusterPlan.DEFAULT_QPS;

  @Option(
      names = "--seed",
      paramLabel = "N",
      description = "Decides jitter, ties and drawn durations. Default: ${DEFAULT-VALUE}.")
  private long seed = 1;

  @Mixin NodeFlags nodes;

  ClusterPlan plan(@Nullable ClusterAccess given) {
    if (given != null && controlPlane != null) {
      throw new BadInput("give --kubeconfig or --control-plane, not both");
    }
    if (schedulerQps < 1 || controllerQps < 1) {
      throw new BadInput("--scheduler-qps and --controller-qps must be above zero");
    }
    return new ClusterPlan(
        given != null
            ? ControlPlane.GIVEN
            : controlPlane == Started.UPSTREAM ? ControlPlane.UPSTREAM : ControlPlane.EMBEDDED,
        given,
        Objects.requireNonNullElse(
            scheduler, given == null ? SchedulerChoice.HOLLOW : SchedulerChoice.NONE),
        schedulerQps,
        controllerQps,
        nodes.options(),
        seed);
  }
}
