package io.hollowmark.scheduler.builtin;

import static com.google.common.collect.ImmutableMap.toImmutableMap;

import com.google.common.math.Stats;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.kube.placement.Amounts;
import io.hollowmark.kube.placement.NumaTopology;
import io.hollowmark.kube.placement.NumaTopology.Zone;
import io.hollowmark.kube.yaml.Value;
import io.hollowmark.scheduler.plugin.Score;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Scores a node's zones for a Guaranteed pod, in one of four ways. */
final class NumaStrategy {
  private static final String LEAST = "LeastAllocated";
  private static final String MOST = "MostAllocated";
  private static final String BALANCED = "BalancedAllocation";
  private static final String FEWEST_ZONES = "LeastNUMANodes";

  private final String type;
  private final Map<String, Integer> weights;

  NumaStrategy(Value strategy) {
    type =
        strategy.allowKeys("type", "resources").get("type").present()
            ? strategy.get("type").oneOf(LEAST, MOST, BALANCED, FEWEST_ZONES)
            : LEAST;
    weights =
        PluginArguments.resources(strategy.get("resources"), 100).stream()
            .collect(
                toImmutableMap(PluginArguments.Weighted::name, PluginArguments.Weighted::weight));
  }

  long score(PodSpec pod, NumaTopology topology) {
    List<Amounts> requests =
        topology.scope() == NumaTopology.Scope.POD
            ? List.of(Amounts.requestedBy(pod))
            : Stream.concat(pod.getInitContainersList().stream(), pod.getContainersList().stream())
                .map(container -> Amounts.of(container.getResources().getRequestsMap()))
                .toList();
    if (type.equals(FEWEST_ZONES)) {
      return LeastNumaNodes.score(requests, topology);
    }
    return topology.strict()
        ? requests.stream().mapToLong(request -> worstZone(request, topology)).sum()
            / requests.size()
        : 0;
  }

  /** The scheduler does not choose the zone, so it expects the worst of those that score at all. */
  private long worstZone(Amounts request, NumaTopology topology) {
    return request.names().isEmpty()
        ? 0
        : topology.zones().stream()
            .mapToLong(
                zone -> type.equals(BALANCED) ? balance(request, zone) : allocation(request, zone))
            .filter(score -> score > 0)
            .min()
            .orElse(0);
  }

  private long allocation(Amounts request, Zone zone) {
    long sum = 0;
    long total = 0;
    for (String name : request.names()) {
      long available = zone.available().getOrDefault(name, 0L);
      long wanted = request.get(name);
      int weight = weights.getOrDefault(name, 1);
      sum +=
          wanted > available
              ? 0
              : weight
                  * AllocationStrategy.percent(
                      type.equals(MOST) ? wanted : available - wanted, available);
      total += weight;
    }
    return sum / total;
  }

  private static long balance(Amounts request, Zone zone) {
    Stats shares =
        Stats.of(
            request.names().stream()
                .mapToDouble(
                    name -> {
                      long available = zone.available().getOrDefault(name, 0L);
                      return available == 0 ? 1 : (double) request.get(name) / available;
                    }));
    return shares.max() > 1
        ? 0
        : (long) ((1 - (shares.count() > 1 ? shares.sampleVariance() : 0)) * Score.MAX);
  }
}
