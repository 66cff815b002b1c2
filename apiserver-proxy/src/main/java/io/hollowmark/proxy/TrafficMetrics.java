package io.hollowmark.proxy;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toCollection;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.time.Duration;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

/**
 * Counts, bytes and latencies of what a proxy has carried, kept as meters. Confined to the proxy's
 * loop.
 */
public final class TrafficMetrics {
  /** Callers choose the resources' names, so there is a limit to how many are told apart. */
  private static final int MAX_SERIES = 2000;

  private static final Duration[] BUCKETS =
      IntStream.of(1, 5, 25, 100, 250, 500, 1000, 2500, 5000, 30_000)
          .mapToObj(Duration::ofMillis)
          .toArray(Duration[]::new);

  /** What requests are counted by. The code is 0 if the caller left before any answer. */
  public record Labels(String backend, String caller, String verb, String resource, int code) {}

  /** The requests with the same labels that have ended. A watch's time is its whole life. */
  public record Row(
      Labels labels, long count, long requestBytes, long responseBytes, double meanMillis) {}

  private record Meters(
      io.micrometer.core.instrument.Timer time,
      io.micrometer.core.instrument.Counter in,
      io.micrometer.core.instrument.Counter out) {}

  private final MeterRegistry registry;
  private final Map<Labels, Meters> meters = new LinkedHashMap<>();

  TrafficMetrics(MeterRegistry registry) {
    this.registry = registry;
  }

  /** For each backend, the resources that were created there. */
  public static Map<String, Set<String>> created(List<Row> rows) {
    return rows.stream()
        .map(Row::labels)
        .filter(labels -> labels.code() == 201 && !labels.resource().contains("/"))
        .collect(
            groupingBy(
                Labels::backend,
                TreeMap::new,
                mapping(Labels::resource, toCollection(TreeSet::new))));
  }

  void add(Labels labels, long nanos, long requestBytes, long responseBytes) {
    Meters those =
        meters.computeIfAbsent(
            meters.size() < MAX_SERIES || meters.containsKey(labels)
                ? labels
                : new Labels(
                    labels.backend(), labels.caller(), labels.verb(), "other", labels.code()),
            this::register);
    those.time().record(nanos, TimeUnit.NANOSECONDS);
    those.in().increment((double) requestBytes);
    those.out().increment((double) responseBytes);
  }

  /** The most frequent first. */
  List<Row> rows() {
    return meters.entrySet().stream()
        .map(
            entry ->
                new Row(
                    entry.getKey(),
                    entry.getValue().time().count(),
                    (long) entry.getValue().in().count(),
                    (long) entry.getValue().out().count(),
                    entry.getValue().time().mean(TimeUnit.MILLISECONDS)))
        .sorted(Comparator.comparingLong((Row row) -> -row.count()).thenComparing(Row::toString))
        .toList();
  }

  private Meters register(Labels labels) {
    Tags tags =
        Tags.of(
            "backend",
            labels.backend(),
            "caller",
            labels.caller(),
            "verb",
            labels.verb(),
            "resource",
            labels.resource(),
            "code",
            Integer.toString(labels.code()));
    return new Meters(
        io.micrometer.core.instrument.Timer.builder("hollowmark.proxy.request")
            .tags(tags)
            .serviceLevelObjectives(BUCKETS)
            .register(registry),
        registry.counter("hollowmark.proxy.request.bytes", tags),
        registry.counter("hollowmark.proxy.response.bytes", tags));
  }
}
