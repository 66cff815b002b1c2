package io.hollowmark.scenario.steps;

import com.google.common.primitives.Ints;
import com.google.protobuf.Message;
import io.hollowmark.explain.workload.RolloutStatus;
import io.hollowmark.k8s.apps.v1.DaemonSet;
import io.hollowmark.k8s.batch.v1.Job;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Nodes;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.placement.DaemonPlacement;
import io.hollowmark.kube.placement.NodeHealth;
import io.hollowmark.scenario.file.WaitSpec;
import io.hollowmark.scenario.file.WaitSpec.Goal;
import io.hollowmark.scenario.measure.PodCounts;
import io.hollowmark.scenario.measure.PodCounts.Stage;
import java.time.Duration;
import java.util.Collection;
import org.jspecify.annotations.Nullable;

/**
 * How far one object is from the goal of a wait.
 *
 * @param progress compared only with its own earlier values
 * @param failure why it will never get there; empty if it still may
 * @param patience how long it may rightly show no progress
 */
record WaitStatus(
    boolean done, int reached, int wanted, long progress, String failure, Duration patience) {

  /**
   * @param object as the watch shows it; null for a pod, and for an object that it does not show
   * @param nodePatience how long the loss of a node may take to show
   */
  static WaitStatus of(
      Target target,
      @Nullable Message object,
      PodCounts pods,
      WaitSpec spec,
      Collection<Node> nodes,
      Duration nodePatience) {
    if (spec.goal() == Goal.GONE) {
      boolean gone = object == null && pods.total() == 0;
      return new WaitStatus(gone, gone ? 1 : 0, 1, -pods.total(), "", Duration.ZERO);
    }
    if (target.kind().equals(Kinds.POD)) {
      return ofPod(pods, spec, target.hook());
    }
    if (object == null || ObjectMetas.of(object).getGeneration() < target.meta().getGeneration()) {
      return new WaitStatus(
          false, 0, Math.max(1, target.replicas()), pods.progress(), "", Duration.ZERO);
    }
    if (object instanceof Node node) {
      boolean done = spec.goal() == Goal.NOT_READY ? !Nodes.ready(node) : NodeHealth.usable(node);
      return new WaitStatus(done, done ? 1 : 0, 1, 0, "", nodePatience);
    }
    return RolloutStatus.of(object)
        .map(
            rollout ->
                ofWorkload(
                    object,
                    rollout,
                    pods,
                    target.endless() ? spec.withGoal(Goal.RUNNING) : spec,
                    nodes,
                    nodePatience))
        .orElse(new WaitStatus(true, 0, 0, 0, "", Duration.ZERO));
  }

  private static WaitStatus ofPod(PodCounts pod, WaitSpec spec, boolean mustSucceed) {
    boolean done =
        switch (spec.goal()) {
          case UNSCHEDULABLE -> refused(pod, 1, spec);
          case NOT_READY -> pod.total() > pod.in(Stage.READY);
          default -> pod.in(Stage.SUCCEEDED) > 0 || (!mustSucceed && pod.in(Stage.READY) > 0);
        };
    String failure =
        done
            ? ""
            : pod.in(Stage.FAILED) > 0
                ? "it has failed"
                : spec.goal() == Goal.UNSCHEDULABLE && pod.placed() + pod.in(Stage.SUCCEEDED) > 0
                    ? "it was scheduled"
                    : "";
    return new WaitStatus(done, done ? 1 : 0, 1, pod.progress(), failure, Duration.ZERO);
  }

  /**
   * The status must say so, and the pods must agree: a status may be older than a pod's deletion or
   * a node's arrival.
   */
  private static WaitStatus ofWorkload(
      Message object,
      RolloutStatus rollout,
      PodCounts pods,
      WaitSpec spec,
      Collection<Node> nodes,
      Duration nodePatience) {
    int ready = pods.in(Stage.READY);
    int wanted = rollout.wanted();
    boolean done =
        switch (spec.goal()) {
          case UNSCHEDULABLE ->
              rollout.observed() && refused(pods, Math.max(1, wanted - pods.placed()), spec);
          case NOT_READY -> rollout.observed() && ready < wanted;
          case RUNNING ->
              rollout.observed() && ready >= wanted && (wanted > 0 || rollout.complete());
          default ->
              rollout.complete()
                  && (object instanceof Job
                      || (object instanceof DaemonSet set
                          ? ready >= wanted && wanted == new DaemonPlacement(set).eligible(nodes)
                          : ready == wanted));
        };
    int reached =
        done
            ? wanted
            : !rollout.observed()
                ? 0
                : Ints.constrainToRange(
                    ready - Math.max(0, pods.placed() - rollout.updated()), 0, Math.max(0, wanted));
    return new WaitStatus(
        done,
        reached,
        wanted,
        pods.progress(),
        done ? "" : rollout.failure(),
        spec.goal() == Goal.NOT_READY
            ? nodePatience
            : Duration.ofSeconds(rollout.minReadySeconds()));
  }

  private static boolean refused(PodCounts pods, int count, WaitSpec spec) {
    return pods.in(Stage.UNSCHEDULABLE) >= count && pods.refusal().contains(spec.message());
  }
}
