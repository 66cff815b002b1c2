package io.hollowmark.scale.explain;

import io.hollowmark.k8s.core.v1.Event;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.scale.workload.Words;
import java.util.Optional;

/** The pod's node is Ready, but does not start it. */
record NotStarted(Facts facts) implements PodRule {
  @Override
  public Optional<Blame> blame(Pod pod) {
    String node = pod.getSpec().getNodeName();
    if (node.isEmpty()
        || !pod.getStatus().getPhase().equals("Pending")
        || !Containers.statuses(pod).allMatch(status -> status.getState().hasWaiting())) {
      return Optional.empty();
    }
    Optional<Event> trouble =
        facts.warning(
            pod, "FailedCreatePodSandBox", "NetworkNotReady", "FailedMount", "FailedAttachVolume");
    if (trouble.isPresent()) {
      return Optional.of(
          new Blame(
              "not-started",
              trouble.get().getReason(),
              node,
              "cannot be set up on " + node + ". " + Facts.quote(trouble.get()),
              "Mend what the Event names: the nodes' network plugin, their range of pod addresses, or the volume."));
    }
    return pod.getStatus().hasStartTime() || !facts.overdue(Facts.boundAt(pod))
        ? Optional.empty()
        : Optional.of(
            new Blame(
                "not-started",
                "",
                node,
                "was bound to "
                    + node
                    + " "
                    + Words.age(facts.since(Facts.boundAt(pod)))
                    + " ago. The node is Ready, but has reported nothing about the pod.",
                "Restart the kubelet on these nodes, and check that it can watch pods."));
  }
}
