package io.hollowmark.node;

import io.hollowmark.k8s.core.v1.Container;
import io.hollowmark.k8s.core.v1.ContainerState;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodCondition;
import io.hollowmark.k8s.core.v1.PodStatus;
import io.hollowmark.k8s.meta.v1.Time;
import io.hollowmark.kube.object.Pods;
import java.util.List;

/** How far a pod has come, and the status that says so. */
enum PodStage {
  CREATING("Pending"),
  RUNNING("Running"),
  STOPPED("Succeeded");

  private static final List<String> CONDITIONS =
      List.of(
          "PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled");

  private final String phase;

  PodStage(String phase) {
    this.phase = phase;
  }

  PodStatus status(Pod pod, String nodeAddress, String podAddress, Time now) {
    PodStatus.Builder status =
        pod.getStatus().toBuilder()
            .setPhase(phase)
            .setHostIP(nodeAddress)
            .clearConditions()
            .clearContainerStatuses();
    if (!status.hasStartTime()) {
      status.setStartTime(now);
    }
    if (!podAddress.isEmpty()) {
      status.setPodIP(podAddress).clearPodIPs().addPodIPsBuilder().setIp(podAddress);
    }
    for (String type : CONDITIONS) {
      String value =
          this == RUNNING || type.equals("Initialized") || type.equals("PodScheduled")
              ? "True"
              : "False";
      status.addConditions(
          Pods.condition(pod, type)
              .filter(old -> old.getStatus().equals(value))
              .orElseGet(
                  () ->
                      PodCondition.newBuilder()
                          .setType(type)
                          .setStatus(value)
                          .setLastTransitionTime(now)
                          .build()));
    }
    for (Container container : pod.getSpec().getContainersList()) {
      ContainerState.Builder state =
          status
              .addContainerStatusesBuilder()
              .setName(container.getName())
              .setImage(container.getImage())
              .setReady(this == RUNNING)
              .setStarted(this == RUNNING)
              .getStateBuilder();
      switch (this) {
        case CREATING -> state.getWaitingBuilder().setReason("ContainerCreating");
        case RUNNING -> state.getRunningBuilder().setStartedAt(now);
        case STOPPED -> state.getTerminatedBuilder().setReason("Completed").setFinishedAt(now);
      }
    }
    return status.build();
  }
}
