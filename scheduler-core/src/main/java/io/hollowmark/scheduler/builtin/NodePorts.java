package io.hollowmark.scheduler.builtin;

import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.kube.placement.HostPort;
import io.hollowmark.kube.placement.NodeFit;
import io.hollowmark.scheduler.plugin.Change;
import io.hollowmark.scheduler.plugin.Filter;
import io.hollowmark.scheduler.plugin.PodView;
import io.hollowmark.scheduler.plugin.Verdict;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** Gives each host port of a node to one pod. */
final class NodePorts implements Filter {
  private static final Verdict TAKEN =
      Verdict.unschedulable("node(s) didn't have free ports for the requested pod ports");

  @Override
  public Optional<Check> checkFor(PodView pod) {
    List<HostPort> wanted = HostPort.of(pod.spec());
    if (wanted.isEmpty()) {
      return Optional.empty();
    }
    // Replicas share one spec, so each is looked at once.
    IdentityHashMap<PodSpec, Boolean> clashing = new IdentityHashMap<>();
    Predicate<PodView> clashes =
        other -> clashing.computeIfAbsent(other.spec(), spec -> clash(wanted, HostPort.of(spec)));
    return Optional.of(node -> node.pods().stream().anyMatch(clashes) ? TAKEN : Verdict.PASS);
  }

  @Override
  public Optional<Predicate<PodView>> helpedBy(Change change) {
    if (change instanceof Change.PodRemoved removed) {
      List<HostPort> freed = HostPort.of(removed.pod().spec());
      return freed.isEmpty()
          ? QueueingHints.NOBODY
          : Optional.of(pod -> clash(HostPort.of(pod.spec()), freed));
    }
    return QueueingHints.newlyAllowed(change, (pod, node) -> true);
  }

  private static boolean clash(List<HostPort> some, List<HostPort> others) {
    return NodeFit.takenPort(some, others).isPresent();
  }
}
