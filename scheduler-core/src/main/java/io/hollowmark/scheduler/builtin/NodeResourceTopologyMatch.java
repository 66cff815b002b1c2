package io.hollowmark.scheduler.builtin;

import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.kube.placement.NumaAlignment;
import io.hollowmark.kube.placement.NumaTopology;
import io.hollowmark.kube.yaml.Value;
import io.hollowmark.scheduler.plugin.Change;
import io.hollowmark.scheduler.plugin.ClusterHandle;
import io.hollowmark.scheduler.plugin.Filter;
import io.hollowmark.scheduler.plugin.NodeView;
import io.hollowmark.scheduler.plugin.Observer;
import io.hollowmark.scheduler.plugin.PodView;
import io.hollowmark.scheduler.plugin.Score;
import io.hollowmark.scheduler.plugin.Verdict;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * Sends a pod only where the kubelet can align it on one NUMA zone, and ranks nodes by their zones.
 */
final class NodeResourceTopologyMatch implements Filter, Score, Observer {
  private final NumaStrategy strategy;
  private final NumaReservations reservations;

  NodeResourceTopologyMatch(Value arguments, ClusterHandle cluster) {
    PluginArguments.allow(arguments, "NodeResourceTopologyMatch", "scoringStrategy");
    strategy = new NumaStrategy(arguments.get("scoringStrategy"));
    reservations = new NumaReservations(cluster.watch(NumaTopology.KIND, NumaTopology::read));
  }

  @Override
  public Optional<Check> checkFor(PodView pod) {
    PodSpec spec = pod.spec();
    boolean holdsZones =
        NumaAlignment.guaranteed(spec)
            || pod.requests().others().keySet().stream().anyMatch(name -> name.contains("/"));
    return pod.requests().names().isEmpty()
        ? Optional.empty()
        : Optional.of(
            new Check() {
              @Override
              public Verdict check(NodeView node) {
                return reservations
                    .left(node)
                    .filter(NumaTopology::strict)
                    .flatMap(zones -> NumaAlignment.of(spec, zones).refusal())
                    .map(Verdict::unschedulable)
                    .orElse(Verdict.PASS);
              }

              /** The kubelet gives each pod the lowest zone that has room when it arrives. */
              @Override
              public boolean dependsOnOrder() {
                return holdsZones;
              }
            });
  }

  @Override
  public Optional<Scorer> preScore(PodView pod, List<NodeView> feasible) {
    PodSpec spec = pod.spec();
    return Optional.of(
        NumaAlignment.guaranteed(spec)
            ? node -> reservations.left(node).map(zones -> strategy.score(spec, zones)).orElse(0L)
            : node -> MAX);
  }

  @Override
  public void observe(Change change) {
    if (change instanceof Change.PodPlaced placed) {
      reservations.placed(placed.pod(), placed.node().name());
    } else if (change instanceof Change.PodRemoved removed) {
      reservations.removed(removed.pod(), removed.node().name());
    } else if (change instanceof Change.ObjectChanged object
        && object.kind().equals(NumaTopology.KIND)) {
      reservations.published(object.name());
    }
  }

  @Override
  public Optional<Predicate<PodView>> helpedBy(Change change) {
    return change instanceof Change.PodRemoved
            || QueueingHints.about(change, NumaTopology.KIND)
            || QueueingHints.topologyChanged(change)
        ? QueueingHints.EVERYBODY
        : QueueingHints.NOBODY;
  }
}
