package io.hollowmark.scenario.measure;

import static com.google.common.collect.ImmutableMap.toImmutableMap;

import com.google.common.collect.ImmutableSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * What one API server's {@code /metrics} said at one moment, or the difference between two such
 * moments.
 *
 * @param durations whole requests
 * @param sliDurations the same, less the waits for webhooks and in the queues of priority and
 *     fairness
 * @param writes by resource, such as {@code pods/status}, those that it turned away included
 */
record MetricsScrape(
    Map<MetricsScrape.Series, HistogramBuckets> durations,
    Map<MetricsScrape.Series, HistogramBuckets> sliDurations,
    Map<String, Double> writes,
    double startTime,
    double cpuSeconds) {
  record Series(String verb, String resource, String scope) {}

  private static final String BUCKET = "apiserver_request_duration_seconds_bucket{";
  private static final String SLI_BUCKET = "apiserver_request_sli_duration_seconds_bucket{";
  private static final String TOTAL = "apiserver_request_total{";
  private static final String BOUND = ",le=\"";
  static final Set<String> WRITES = ImmutableSet.of("POST", "PUT", "PATCH", "APPLY", "DELETE");
  private static final Pattern LABEL = Pattern.compile("(\\w+)=\"((?:[^\"\\\\]++|\\\\.)*+)\"");

  static MetricsScrape parse(String text) {
    Map<Series, HistogramBuckets> durations = new LinkedHashMap<>();
    Map<Series, HistogramBuckets> sliDurations = new LinkedHashMap<>();
    Map<String, Double> process = new LinkedHashMap<>();
    Map<String, Double> writes = new LinkedHashMap<>();
    String previous = "";
    Series series = new Series("", "", "");
    for (String line : text.lines().toList()) {
      if (line.startsWith(BUCKET) || line.startsWith(SLI_BUCKET) || line.startsWith(TOTAL)) {
        // The buckets of a series follow each other, and differ only in their last label.
        int bound = line.lastIndexOf(BOUND);
        String labels = line.substring(0, bound < 0 ? line.length() : bound);
        if (!labels.equals(previous)) {
          series = seriesOf(labels);
          previous = labels;
        }
        if (line.startsWith(TOTAL) && WRITES.contains(series.verb())) {
          writes.merge(series.resource(), value(line), Double::sum);
        } else if (!line.startsWith(TOTAL)
            && bound >= 0
            && !series.resource().isEmpty()
            && !series.resource().startsWith("/")) {
          (line.startsWith(BUCKET) ? durations : sliDurations)
              .computeIfAbsent(series, unused -> new HistogramBuckets())
              .cumulative()
              .merge(
                  Double.parseDouble(
                      line.substring(bound + BOUND.length(), line.lastIndexOf('"'))
                          .replace("Inf", "Infinity")),
                  value(line),
                  Double::sum);
        }
      } else if (line.startsWith("process_start_time_seconds ")
          || line.startsWith("process_cpu_seconds_total ")) {
        process.put(line.substring(0, line.indexOf(' ')), value(line));
      }
    }
    return new MetricsScrape(
        durations,
        sliDurations,
        writes,
        process.getOrDefault("process_start_time_seconds", 0.0),
        process.getOrDefault("process_cpu_seconds_total", 0.0));
  }

  private static Series seriesOf(String line) {
    Map<String, String> labels =
        LABEL
            .matcher(line)
            .results()
            .collect(
                toImmutableMap(
                    label -> label.group(1), label -> label.group(2), (first, second) -> first));
    String resource = labels.getOrDefault("resource", "");
    String subresource = labels.getOrDefault("subresource", "");
    return new Series(
        labels.getOrDefault("verb", ""),
        subresource.isEmpty() ? resource : resource + "/" + subresource,
        labels.getOrDefault("scope", ""));
  }

  /**
   * Empty if the two come from different processes. A start time is worked out anew for each
   * scrape, so it may wobble.
   */
  Optional<MetricsScrape> since(MetricsScrape earlier) {
    Map<Series, HistogramBuckets> gained = difference(durations, earlier.durations);
    Map<String, Double> written = new LinkedHashMap<>(writes);
    earlier.writes.forEach((resource, count) -> written.merge(resource, -count, Double::sum));
    boolean same =
        Math.abs(startTime - earlier.startTime) <= 1
            && gained.values().stream().allMatch(buckets -> buckets.count() >= 0);
    return same
        ? Optional.of(
            new MetricsScrape(
                gained,
                difference(sliDurations, earlier.sliDurations),
                written,
                startTime,
                cpuSeconds - earlier.cpuSeconds))
        : Optional.empty();
  }

  /** Without the series that counted nothing. */
  static Map<Series, HistogramBuckets> sum(List<Map<Series, HistogramBuckets>> servers) {
    Map<Series, HistogramBuckets> sum = new LinkedHashMap<>();
    servers.forEach(each -> addTo(sum, each, 1));
    sum.values().removeIf(buckets -> buckets.count() == 0);
    return sum;
  }

  private static Map<Series, HistogramBuckets> difference(
      Map<Series, HistogramBuckets> later, Map<Series, HistogramBuckets> earlier) {
    Map<Series, HistogramBuckets> gained = new LinkedHashMap<>();
    addTo(gained, later, 1);
    addTo(gained, earlier, -1);
    return gained;
  }

  private static void addTo(
      Map<Series, HistogramBuckets> sum, Map<Series, HistogramBuckets> part, int sign) {
    part.forEach(
        (series, buckets) ->
            sum.computeIfAbsent(series, unused -> new HistogramBuckets()).add(buckets, sign));
  }

  private static double value(String line) {
    return Double.parseDouble(line.substring(line.lastIndexOf(' ') + 1));
  }
}
