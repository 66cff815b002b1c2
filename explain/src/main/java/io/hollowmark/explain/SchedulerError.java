package io.hollowmark.explain;

import io.hollowmark.k8s.core.v1.Event;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodCondition;
import io.hollowmark.kube.object.Pods;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * The scheduler failed on the pod, most often when it came to bind it. That says nothing about
 * room.
 */
record SchedulerError(IndexedSnapshot cluster) implements PodRule {
  private static final Pattern BINDING =
      Pattern.compile("(?i)binding rejected|running (Pre)?Bind plugin");
  private static final AdviceTable ADVICE =
      new AdviceTable()
          .when(
              "VolumeBinding|binding volumes",
              "Find out why its volumes are not provisioned or bound: kubectl describe pvc.")
          .when("failed calling webhook \"([^\"]+)\"", "Get the webhook $1 answering again.")
          .when(
              "admission webhook \"([^\"]+)\" denied",
              "Find out why the webhook $1 denies the binding.")
          .when(
              "ValidatingAdmissionPolicy '([^']+)'",
              "Find out why the policy $1 denies the binding.")
          .when("cannot create resource", "Allow the scheduler's account to create pods/binding.");

  /** Whether this {@code PodScheduled} condition reports an error rather than a lack of nodes. */
  static boolean reportedBy(PodCondition scheduled) {
    return scheduled.getReason().equals("SchedulerError")
        || BINDING.matcher(scheduled.getMessage()).find();
  }

  @Override
  public Optional<PodProblem> check(Pod pod) {
    if (!pod.getSpec().getNodeName().isEmpty() || Pods.finished(pod)) {
      return Optional.empty();
    }
    Optional<PodCondition> scheduled = Pods.condition(pod, "PodScheduled");
    Optional<String> error =
        scheduled.isPresent()
            ? scheduled.filter(SchedulerError::reportedBy).map(PodCondition::getMessage)
            : cluster
                .warning(pod, "FailedScheduling")
                .map(Event::getMessage)
                .filter(BINDING.asPredicate());
    return error.map(
        message -> {
          boolean binding = BINDING.matcher(message).find();
          String advice = ADVICE.first(message);
          return new PodProblem(
              binding ? "bind-failed" : NotScheduled.CAUSE,
              "error " + advice,
              "",
              (binding
                      ? "has a node chosen for it, but the bind failed: "
                      : "made the scheduler fail: ")
                  + message,
              advice);
        });
  }
}
