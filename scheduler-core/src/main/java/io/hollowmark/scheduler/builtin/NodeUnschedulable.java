package io.hollowmark.scheduler.builtin;

import io.hollowmark.kube.placement.NodeFit;
import io.hollowmark.scheduler.plugin.Change;
import io.hollowmark.scheduler.plugin.Filter;
import io.hollowmark.scheduler.plugin.PodView;
import io.hollowmark.scheduler.plugin.Verdict;
import java.util.Optional;
import java.util.function.Predicate;

/** Keeps pods off cordoned nodes, unless they tolerate that. */
final class NodeUnschedulable implements Filter {
  private static final Verdict CORDONED = Verdict.unresolvable("node(s) were unschedulable");

  @Override
  public Optional<Check> checkFor(PodView pod) {
    return NodeFit.toleratesCordon(pod.spec())
        ? Optional.empty()
        : Optional.of(node -> node.spec().getUnschedulable() ? CORDONED : Verdict.PASS);
  }

  @Override
  public Optional<Predicate<PodView>> helpedBy(Change change) {
    return QueueingHints.newlyAllowed(change, (pod, node) -> !node.getSpec().getUnschedulable());
  }
}
