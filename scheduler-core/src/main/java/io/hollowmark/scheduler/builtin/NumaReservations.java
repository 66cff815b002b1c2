package io.hollowmark.scheduler.builtin;

import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.SetMultimap;
import io.hollowmark.kube.placement.NumaAlignment;
import io.hollowmark.kube.placement.NumaTopology;
import io.hollowmark.scheduler.plugin.NodeView;
import io.hollowmark.scheduler.plugin.PodView;
import io.hollowmark.scheduler.plugin.Watched;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What is left of each node's zones: what its NodeResourceTopology says, less the pods that it does
 * not show yet.
 *
 * <p>A hollow node's object names the pods that it counts. With any other, a pod is taken to be
 * counted once it has started before an update, or an update has taken away at least its share.
 */
final class NumaReservations {
  private final Watched<NumaTopology> published;
  private final Map<String, NumaTopology> previous = new LinkedHashMap<>();
  private final Map<String, NumaTopology> left = new LinkedHashMap<>();

  /** By node, for objects that do not name their pods. */
  private final SetMultimap<String, PodView> unseen = LinkedHashMultimap.create();

  NumaReservations(Watched<NumaTopology> published) {
    this.published = published;
  }

  /**
   * Empty for a node without a topology. What evicted pods would give back is unknown, and is not
   * counted.
   */
  Optional<NumaTopology> left(NodeView node) {
    return published
        .get("", node.name())
        .map(
            topology ->
                less(
                    left.computeIfAbsent(
                        node.name(), name -> less(topology, uncounted(topology, node))),
                    node.added()));
  }

  void placed(PodView pod, String node) {
    left.remove(node);
    if (published.get("", node).flatMap(NumaTopology::countedPods).isEmpty() && !started(pod)) {
      unseen.put(node, pod);
    }
  }

  void removed(PodView pod, String node) {
    left.remove(node);
    unseen.remove(node, pod);
  }

  void published(String node) {
    left.remove(node);
    Optional<NumaTopology> current = published.get("", node);
    NumaTopology before =
        current.isPresent() ? previous.put(node, current.get()) : previous.remove(node);
    List<PodView> waiting = List.copyOf(unseen.get(node));
    for (int shown = waiting.size(); shown > 0 && before != null && current.isPresent(); shown--) {
      if (covers(less(before, waiting.subList(0, shown)), current.get())) {
        waiting.subList(0, shown).forEach(pod -> unseen.remove(node, pod));
        break;
      }
    }
    unseen.get(node).removeIf(NumaReservations::started);
  }

  private List<PodView> uncounted(NumaTopology topology, NodeView node) {
    return topology
        .countedPods()
        .map(
            counted ->
                Stream.concat(node.pods().stream(), node.removed().stream())
                    .filter(pod -> !counted.contains(pod.uid()) && !node.added().contains(pod))
                    .toList())
        .orElseGet(() -> List.copyOf(unseen.get(node.name())));
  }

  private static NumaTopology less(NumaTopology topology, List<PodView> pods) {
    NumaTopology rest = topology;
    for (PodView pod : pods) {
      rest = rest.less(NumaAlignment.of(pod.spec(), rest).shares());
    }
    return rest;
  }

  /** Whether the first has at least as much of everything available as the second. */
  private static boolean covers(NumaTopology first, NumaTopology second) {
    return second.zones().stream()
        .flatMap(zone -> zone.available().keySet().stream())
        .allMatch(name -> available(first, name) >= available(second, name));
  }

  private static long available(NumaTopology topology, String resource) {
    return topology.zones().stream()
        .mapToLong(zone -> zone.available().getOrDefault(resource, 0L))
        .sum();
  }

  private static boolean started(PodView pod) {
    return pod.pod().getStatus().hasStartTime();
  }
}
