package io.hollowmark.explain;

import com.google.protobuf.Message;
import io.hollowmark.explain.workload.Humanize;
import io.hollowmark.k8s.apps.v1.DaemonSet;
import io.hollowmark.k8s.apps.v1.Deployment;
import io.hollowmark.k8s.apps.v1.StatefulSet;
import io.hollowmark.k8s.batch.v1.Job;
import java.util.List;
import java.util.Optional;

/** The workload's own spec tells its controller not to go on. */
final class UpdateHeld {
  private UpdateHeld() {}

  static Optional<Finding> find(Workload workload) {
    Message object = workload.object();
    if (object instanceof Job job && job.getSpec().getSuspend() && !workload.rollout().complete()) {
      return held(workload, "spec.suspend is true", "Set spec.suspend to false.");
    }
    if (object instanceof Job job
        && job.getSpec().hasParallelism()
        && job.getSpec().getParallelism() == 0
        && !workload.rollout().complete()) {
      return held(workload, "spec.parallelism is 0", "Raise spec.parallelism.");
    }
    if (workload.behind() == 0) {
      return Optional.empty();
    }
    if (object instanceof Deployment deployment && deployment.getSpec().getPaused()) {
      return held(workload, "spec.paused is true", "Run kubectl rollout resume.");
    }
    String onDeleteAdvice =
        "Change the strategy to RollingUpdate, or delete the old pods one at a time. Either way they lose the data in their emptyDir volumes.";
    if (object instanceof DaemonSet set
        && set.getSpec().getUpdateStrategy().getType().equals("OnDelete")
        && set.getStatus().getCurrentNumberScheduled() > workload.rollout().updated()) {
      return held(workload, "the update strategy is OnDelete", onDeleteAdvice);
    }
    if (object instanceof StatefulSet set
        && set.getStatus().getReplicas() > workload.rollout().updated()) {
      int partition = set.getSpec().getUpdateStrategy().getRollingUpdate().getPartition();
      if (set.getSpec().getUpdateStrategy().getType().equals("OnDelete")) {
        return held(workload, "the update strategy is OnDelete", onDeleteAdvice);
      }
      if (partition >= workload.behind()) {
        return held(
            workload,
            "rollingUpdate.partition is " + partition,
            "Lower the partition to let the update go on.");
      }
    }
    return Optional.empty();
  }

  private static Optional<Finding> held(Workload workload, String why, String advice) {
    return Optional.of(
        new Finding(
            "update-held",
            workload.ref().toString(),
            workload.behind(),
            List.of(),
            workload.rollout().updated()
                + " of "
                + Humanize.count(workload.rollout().wanted(), "pod")
                + " have the present template, and "
                + why
                + ".",
            advice));
  }
}
