package io.hollowmark.scenario.run;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.ImmutableMap;
import io.hollowmark.proxy.TrafficMetrics;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The requests that a run's proxies carried, in the form of the report. */
final class ProxiedTraffic {
  private ProxiedTraffic() {}

  static Map<String, Number> metrics(List<TrafficMetrics.Row> rows) {
    Map<String, Long> sums = new LinkedHashMap<>();
    for (TrafficMetrics.Row row : rows) {
      String name = "proxy." + row.labels().backend();
      sums.merge(name + ".requests", row.count(), Long::sum);
      sums.merge(name + ".bytes", row.requestBytes() + row.responseBytes(), Long::sum);
      sums.merge(
          name + ".failures",
          row.labels().code() == 429 || row.labels().code() >= 500 ? row.count() : 0,
          Long::sum);
    }
    return ImmutableMap.copyOf(sums);
  }

  /** Which partition got which kinds; nothing unless there are several. */
  static Optional<String> note(List<TrafficMetrics.Row> rows) {
    Map<String, Set<String>> created = TrafficMetrics.created(rows);
    return Optional.of(created)
        .filter(partitions -> partitions.size() > 1)
        .map(
            partitions ->
                partitions.entrySet().stream()
                    .map(
                        partition ->
                            "on "
                                + partition.getKey()
                                + ": "
                                + String.join(", ", partition.getValue()))
                    .collect(joining("; ", "The proxy stored ", ".")));
  }
}
