package io.hollowmark.scenario.measure;

import com.fasterxml.jackson.annotation.JsonValue;
import com.google.common.collect.ImmutableMap;
import java.util.Map;
import org.HdrHistogram.Histogram;

/** A summary of how long something took. */
public record Latency(long count, double p50Millis, double p90Millis, double p99Millis) {
  /** For what was counted and not timed. It has no percentiles. */
  static Latency untimed(long count) {
    return new Latency(count, Double.NaN, Double.NaN, Double.NaN);
  }

  public boolean timed() {
    return !Double.isNaN(p99Millis);
  }

  /** As {@code report.json} has it. */
  @JsonValue
  public Map<String, Number> figures() {
    return timed()
        ? ImmutableMap.of(
            "count", count, "p50Millis", p50Millis, "p90Millis", p90Millis, "p99Millis", p99Millis)
        : ImmutableMap.of("count", count);
  }

  /** A histogram for {@link #record}, exact to a thousandth. */
  static Histogram histogram() {
    return new Histogram(3);
  }

  static void record(Histogram histogram, long nanos) {
    histogram.recordValue(Math.max(0, nanos / 1000));
  }

  static Latency of(Histogram micros) {
    return new Latency(
        micros.getTotalCount(),
        micros.getValueAtPercentile(50) / 1e3,
        micros.getValueAtPercentile(90) / 1e3,
        micros.getValueAtPercentile(99) / 1e3);
  }

  void addTo(Map<String, Number> metrics, String prefix) {
    metrics.put(prefix + ".count", count);
    if (count > 0 && timed()) {
      metrics.putAll(
          ImmutableMap.of(
              prefix + ".p50Millis",
              p50Millis,
              prefix + ".p90Millis",
              p90Millis,
              prefix + ".p99Millis",
              p99Millis));
    }
  }
}
