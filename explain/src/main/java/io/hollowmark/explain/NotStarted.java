package io.hollowmark.explain;

import io.hollowmark.explain.workload.Humanize;
import io.hollowmark.k8s.core.v1.Event;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.Pods;
import java.util.Optional;

/** The pod's node is Ready, but does not start it. */
record NotStarted(IndexedSnapshot cluster) implements PodRule {
  private static final AdviceTable ADVICE =
      new AdviceTable()
          .when(
              "no runtime for|RuntimeHandler",
              "Install its RuntimeClass's handler on these nodes, or keep it off them.")
          .when("NetworkNotReady|(?i)network|\\bcni\\b", "Check the network plugin on these nodes.")
          .when(
              "Multi-Attach",
              "Another node still has its volume: stop the pod that uses it there. Detaching it by force can corrupt its data.")
          .when(
              "FailedMount|FailedAttachVolume",
              "Check the volume that the Event names, and its driver on these nodes.");

  @Override
  public Optional<PodProblem> check(Pod pod) {
    String node = pod.getSpec().getNodeName();
    if (node.isEmpty()
        || !pod.getStatus().getPhase().equals("Pending")
        || !Containers.statuses(pod).allMatch(status -> status.getState().hasWaiting())) {
      return Optional.empty();
    }
    Optional<Event> failure =
        cluster.warning(
            pod, "FailedCreatePodSandBox", "NetworkNotReady", "FailedMount", "FailedAttachVolume");
    // Volumes and sandbox are in place once this holds, so an Event about them is outdated.
    boolean sandboxReady =
        Pods.condition(pod, "PodReadyToStartContainers")
            .filter(ready -> ready.getStatus().equals("True"))
            .isPresent();
    if (failure.isPresent() && !sandboxReady) {
      if (failure
          .get()
          .getMessage()
          .matches("(?s).*(no IP addresses available|failed to assign an IP).*")) {
        return Optional.of(NodeLimits.podRange(pod, failure.get(), cluster));
      }
      return Optional.of(
          new PodProblem(
              "not-started",
              failure.get().getReason(),
              node,
              "cannot be set up on " + node + ". " + IndexedSnapshot.quote(failure.get()),
              ADVICE.first(IndexedSnapshot.quote(failure.get()))));
    }
    return pod.getStatus().hasStartTime() || !cluster.overdue(IndexedSnapshot.boundAt(pod))
        ? Optional.empty()
        : Optional.of(
            new PodProblem(
                "not-started",
                "",
                node,
                "was bound to "
                    + node
                    + " "
                    + Humanize.age(cluster.since(IndexedSnapshot.boundAt(pod)))
                    + " ago. The node is Ready, but has reported nothing about the pod.",
                "Check that the kubelet on these nodes is running and can watch pods."));
  }
}
