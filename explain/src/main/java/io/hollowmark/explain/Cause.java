package io.hollowmark.explain;

import io.hollowmark.explain.workload.Ref;
import io.hollowmark.k8s.core.v1.Pod;
import java.util.List;

/** A root cause, before it is known how many pods it holds up. */
record Cause(String name, String evidence, String advice) {
  Finding of(Ref object, int pods) {
    return new Finding(name, object.toString(), pods, List.of(), evidence, advice);
  }

  /** The same cause, with the symptom that it leads to. */
  Cause leadingTo(String symptom) {
    return new Cause(name, evidence + "\n" + symptom, advice);
  }

  /** For a pod that the scheduler has refused. Pods with the same advice share a finding. */
  PodProblem ofUnscheduled(Pod pod, String node) {
    return new PodProblem(
        name,
        advice,
        node,
        "cannot be scheduled. " + evidence + "\nThe scheduler says: " + Unschedulable.reasons(pod),
        advice);
  }
}
