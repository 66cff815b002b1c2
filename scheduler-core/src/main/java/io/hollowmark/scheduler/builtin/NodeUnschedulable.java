package io.hollowmark.scheduler.builtin;

import io.hollowmark.k8s.core.v1.Taint;
import io.hollowmark.kube.placement.Taints;
import io.hollowmark.scheduler.plugin.Change;
import io.hollowmark.scheduler.plugin.Filter;
import io.hollowmark.scheduler.plugin.PodView;
import io.hollowmark.scheduler.plugin.Verdict;
import java.util.Optional;
import java.util.function.Predicate;

/** Keeps pods off cordoned nodes, unless they tolerate that. */
final class NodeUnschedulable implements Filter {
  private static final Taint CORDON =
      Taint.newBuilder().setKey(Taints.UNSCHEDULABLE).setEffect(Taints.NO_SCHEDULE).build();
  private static final Verdict CORDONED = Verdict.unresolvable("node(s) were unschedulable");

  @Override
  public Optional<Check> checkFor(PodView pod) {
    return Taints.tolerated(pod.spec().getTolerationsList(), CORDON)
        ? Optional.empty()
        : Optional.of(node -> node.spec().getUnschedulable() ? CORDONED : Verdict.PASS);
  }

  @Override
  public Optional<Predicate<PodView>> helpedBy(Change change) {
    return Hints.newlyAllowed(change, (pod, node) -> !node.getSpec().getUnschedulable());
  }
}
