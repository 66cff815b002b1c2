package io.hollowmark.explain;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.google.protobuf.Message;
import io.hollowmark.explain.workload.Humanize;
import io.hollowmark.k8s.apps.v1.DaemonSet;
import io.hollowmark.k8s.apps.v1.Deployment;
import io.hollowmark.k8s.apps.v1.StatefulSet;
import io.hollowmark.k8s.batch.v1.Job;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.time.Times;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** A deletion that the workload waits for does not end. */
final class StuckTerminating implements PodRule {
  private static final String CAUSE = "stuck-terminating";
  static final String FINALIZER_ADVICE =
      "Get the controller that owns the finalizer working again. Removing the finalizer by hand skips its work, such as a backup, and can lose data.";
  static final String GRACE_ADVICE =
      "Make the containers exit soon after SIGTERM. A lower terminationGracePeriodSeconds kills them sooner, which can lose data that they have not written yet.";

  private final Workload workload;
  private final IndexedSnapshot cluster;

  StuckTerminating(Workload workload, IndexedSnapshot cluster) {
    this.workload = workload;
    this.cluster = cluster;
  }

  /**
   * Whether the workload waits for this Terminating pod. A StatefulSet waits until it is gone,
   * because the replacement has the same name. A DaemonSet, a Job and a Recreate Deployment wait
   * until its containers have ended.
   */
  static boolean blocks(Pod pod, Workload workload) {
    Message owner = workload.object();
    if (owner == null || owner instanceof StatefulSet || workload.deleted()) {
      return true;
    }
    return !Pods.finished(pod)
        && (owner instanceof DaemonSet
            || owner instanceof Job
            || (owner instanceof Deployment deployment
                && deployment.getSpec().getStrategy().getType().equals("Recreate")));
  }

  /** For a workload that is itself being deleted. */
  static Optional<Finding> find(Workload workload, IndexedSnapshot cluster) {
    ObjectMeta meta = ObjectMetas.of(requireNonNull(workload.object()));
    return meta.getFinalizersCount() == 0
            || !cluster.overdue(Times.instant(meta.getDeletionTimestamp()))
        ? Optional.empty()
        : Optional.of(
            new Finding(
                CAUSE,
                workload.ref().toString(),
                workload.pods().size(),
                List.of(),
                "It was deleted, but has the finalizers "
                    + String.join(", ", meta.getFinalizersList())
                    + ".",
                FINALIZER_ADVICE));
  }

  @Override
  public Optional<PodProblem> check(Pod pod) {
    if (!blocks(pod, workload)) {
      return Optional.empty();
    }
    Instant deadline = Times.instant(pod.getMetadata().getDeletionTimestamp());
    String finalizers =
        pod.getMetadata().getFinalizersList().stream()
            .filter(
                name ->
                    cluster.overdue(deadline) || !name.equals("batch.kubernetes.io/job-tracking"))
            .collect(joining(", "));
    String node = pod.getSpec().getNodeName();
    if (!finalizers.isEmpty() && (Pods.finished(pod) || node.isEmpty())) {
      return Optional.of(
          new PodProblem(
              CAUSE,
              finalizers,
              "",
              "was deleted and has ended, but its finalizers keep it: " + finalizers + ".",
              FINALIZER_ADVICE));
    }
    if (cluster.overdue(deadline)) {
      return Optional.of(
          new PodProblem(
              CAUSE,
              "",
              node,
              "should have stopped "
                  + Humanize.age(cluster.since(deadline))
                  + " ago, but "
                  + node
                  + " has not reported that."
                  + (finalizers.isEmpty() ? "" : " It has the finalizers " + finalizers + ".")
                  + cluster
                      .warning(pod, "FailedKillPod", "FailedPreStopHook")
                      .map(event -> "\n" + IndexedSnapshot.quote(event))
                      .orElse(""),
              overdueAdvice(node)));
    }
    long grace = pod.getMetadata().getDeletionGracePeriodSeconds();
    Duration stopping = cluster.since(deadline.minusSeconds(grace));
    return stopping.compareTo(cluster.patience().multipliedBy(6)) < 0
        ? Optional.empty()
        : Optional.of(
            new PodProblem(
                CAUSE,
                "grace",
                "",
                "has been stopping for "
                    + Humanize.age(stopping)
                    + " of a grace period of "
                    + grace
                    + "s.",
                GRACE_ADVICE));
  }

  /**
   * A forced deletion is never advised: it frees the pod's name and volumes while its containers
   * may still run.
   */
  private String overdueAdvice(String node) {
    return (cluster.snapshot().has(Kinds.NODE)
            ? "Look at the kubelet and the container runtime on " + node
            : "Check whether " + node + " is Ready, then look at its kubelet and container runtime")
        + ". A forced deletion does not stop the containers, so a replacement could run beside them and corrupt their data.";
  }
}
