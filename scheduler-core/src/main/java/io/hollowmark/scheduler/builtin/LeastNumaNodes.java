package io.hollowmark.scheduler.builtin;

import static java.util.Comparator.comparingInt;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import io.hollowmark.kube.placement.Amounts;
import io.hollowmark.kube.placement.NumaTopology;
import io.hollowmark.kube.placement.NumaTopology.Zone;
import io.hollowmark.scheduler.plugin.Score;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;

/**
 * The strategy LeastNUMANodes: the fewer zones a pod must span, and the closer they are, the
 * better.
 */
final class LeastNumaNodes {
  private static final int COST_OF_A_ZONE = Score.MAX / NumaTopology.MAX_ZONES;
  private static final int UNKNOWN_DISTANCE = 255;

  /**
   * @param closest whether no other set of as many zones is closer together
   */
  private record Span(List<Zone> zones, boolean closest) {}

  private LeastNumaNodes() {}

  /** The requests take from the zones in turn, and the widest counts. */
  static long score(List<Amounts> requests, NumaTopology topology) {
    NumaTopology left = topology;
    int widest = 0;
    boolean closest = true;
    for (Amounts request : requests) {
      List<String> zoned =
          request.names().stream()
              .filter(
                  name ->
                      topology.zones().stream()
                          .anyMatch(zone -> zone.available().containsKey(name)))
              .toList();
      if (zoned.isEmpty()) {
        continue;
      }
      Optional<Span> span =
          narrowest(
              left.zones(),
              zones ->
                  zoned.stream()
                      .allMatch(
                          name ->
                              zones.stream()
                                      .mapToLong(zone -> zone.available().getOrDefault(name, 0L))
                                      .sum()
                                  >= request.get(name)));
      if (span.isEmpty()) {
        return 0;
      }
      widest = Math.max(widest, span.get().zones().size());
      closest &= span.get().closest();
      left = left.less(shares(request, span.get().zones()));
    }
    return widest == 0
        ? Score.MAX
        : Score.MAX - (long) widest * COST_OF_A_ZONE + (closest ? COST_OF_A_ZONE / 2 : 0);
  }

  private static Optional<Span> narrowest(List<Zone> all, Predicate<List<Zone>> suffices) {
    Set<Zone> zones = ImmutableSet.copyOf(Iterables.limit(all, NumaTopology.MAX_ZONES));
    for (int size = 1; size <= zones.size(); size++) {
      List<List<Zone>> byDistance =
          Sets.combinations(zones, size).stream()
              .map(List::copyOf)
              .sorted(comparingInt(LeastNumaNodes::distance))
              .toList();
      Optional<Span> span =
          byDistance.stream()
              .filter(suffices)
              .findFirst()
              .map(found -> new Span(found, distance(found) == distance(byDistance.get(0))));
      if (span.isPresent()) {
        return span;
      }
    }
    return Optional.empty();
  }

  private static int distance(List<Zone> zones) {
    return zones.stream()
        .flatMapToInt(
            from ->
                zones.stream()
                    .mapToInt(to -> from.distances().getOrDefault(to.number(), UNKNOWN_DISTANCE)))
        .sum();
  }

  /** Each zone gives all it has of what is still needed. */
  private static Map<Integer, Amounts> shares(Amounts request, List<Zone> zones) {
    Map<Integer, Amounts> shares = new LinkedHashMap<>();
    Amounts needed = request;
    for (Zone zone : zones) {
      shares.put(zone.number(), needed);
      Amounts before = needed;
      ToLongFunction<String> unmet =
          name -> Math.max(0, before.get(name) - zone.available().getOrDefault(name, 0L));
      needed =
          new Amounts(
              unmet.applyAsLong(Amounts.CPU),
              unmet.applyAsLong(Amounts.MEMORY),
              Maps.toMap(before.others().keySet(), unmet::applyAsLong));
    }
    return shares;
  }
}
