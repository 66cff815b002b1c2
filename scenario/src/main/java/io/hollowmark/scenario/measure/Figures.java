package io.hollowmark.scenario.measure;

import com.google.common.collect.ImmutableSortedMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import org.jspecify.annotations.Nullable;

/**
 * Everything measured up to one moment.
 *
 * @param startup by perfdash's name of the phase
 */
public record Figures(
    PodTracker.Totals pods,
    NavigableMap<String, Number> metrics,
    List<Objective> objectives,
    Map<String, Latency> startup,
    BindingRate.@Nullable Throughput throughput,
    List<RequestStats> serverRequests,
    List<RequestStats> clientRequests,
    List<Timeline.Point> timeline,
    List<String> notes) {
  public static final Figures NONE =
      new Figures(
          new PodTracker.Totals(0, 0, 0),
          ImmutableSortedMap.of(),
          List.of(),
          Map.of(),
          null,
          List.of(),
          List.of(),
          List.of(),
          List.of());
}
