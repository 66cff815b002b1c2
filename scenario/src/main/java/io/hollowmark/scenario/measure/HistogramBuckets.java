package io.hollowmark.scenario.measure;

import java.time.Duration;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** One Prometheus histogram: how many observations were at most so many seconds. */
record HistogramBuckets(NavigableMap<Double, Double> cumulative) {
  HistogramBuckets() {
    this(new TreeMap<>());
  }

  void add(HistogramBuckets other, int sign) {
    other.cumulative.forEach((bound, count) -> cumulative.merge(bound, sign * count, Double::sum));
  }

  long count() {
    return Math.round(cumulative.getOrDefault(Double.POSITIVE_INFINITY, 0.0));
  }

  long above(Duration limit) {
    Map.Entry<Double, Double> within = cumulative.floorEntry(limit.toMillis() / 1e3);
    return count() - (within == null ? 0 : Math.round(within.getValue()));
  }

  Latency latency() {
    return new Latency(count(), millisAt(0.5), millisAt(0.9), millisAt(0.99));
  }

  /**
   * As {@code histogram_quantile}: linear inside a bucket, and the highest finite bound for the
   * last one.
   */
  private double millisAt(double quantile) {
    double rank = quantile * count();
    double lower = 0;
    double below = 0;
    for (Map.Entry<Double, Double> bucket :
        cumulative.headMap(Double.POSITIVE_INFINITY).entrySet()) {
      if (bucket.getValue() >= rank && bucket.getValue() > below) {
        return Math.round(
                1e6
                    * (lower
                        + (bucket.getKey() - lower) * (rank - below) / (bucket.getValue() - below)))
            / 1e3;
      }
      lower = bucket.getKey();
      below = bucket.getValue();
    }
    return lower * 1e3;
  }
}
