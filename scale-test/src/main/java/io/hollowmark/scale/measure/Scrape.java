package io.hollowmark.scale.measure;

import static java.util.stream.Collectors.toMap;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * What one API server's {@code /metrics} said at one moment, or the difference between two such
 * moments.
 */
record Scrape(Map<Scrape.Series, Buckets> durations, double startTime, double cpuSeconds) {
  record Series(String verb, String resource, String scope) {}

  private static final String BUCKET = "apiserver_request_duration_seconds_bucket{";
  private static final Pattern LABEL = Pattern.compile("(\\w+)=\"((?:[^\"\\\\]++|\\\\.)*+)\"");

  static Scrape parse(String text) {
    Map<Series, Buckets> durations = new HashMap<>();
    Map<String, Double> process = new HashMap<>();
    text.lines()
        .forEach(
            line -> {
              if (line.startsWith(BUCKET)) {
                Map<String, String> labels =
                    LABEL
                        .matcher(line)
                        .results()
                        .collect(
                            toMap(
                                label -> label.group(1),
                                label -> label.group(2),
                                (first, second) -> first));
                String resource = labels.getOrDefault("resource", "");
                String subresource = labels.getOrDefault("subresource", "");
                if (!resource.isEmpty()) {
                  durations
                      .computeIfAbsent(
                          new Series(
                              labels.getOrDefault("verb", ""),
                              subresource.isEmpty() ? resource : resource + "/" + subresource,
                              labels.getOrDefault("scope", "")),
                          series -> new Buckets())
                      .cumulative()
                      .merge(
                          Double.parseDouble(
                              labels.getOrDefault("le", "+Inf").replace("Inf", "Infinity")),
                          value(line),
                          Double::sum);
                }
              } else if (line.startsWith("process_start_time_seconds ")
                  || line.startsWith("process_cpu_seconds_total ")) {
                process.put(line.substring(0, line.indexOf(' ')), value(line));
              }
            });
    return new Scrape(
        durations,
        process.getOrDefault("process_start_time_seconds", 0.0),
        process.getOrDefault("process_cpu_seconds_total", 0.0));
  }

  /**
   * Empty if the two come from different processes. A start time is worked out anew for each
   * scrape, so it may wobble.
   */
  Optional<Scrape> since(Scrape earlier) {
    Map<Series, Buckets> gained = new HashMap<>();
    addTo(gained, 1);
    earlier.addTo(gained, -1);
    boolean same =
        Math.abs(startTime - earlier.startTime) <= 1
            && gained.values().stream().allMatch(buckets -> buckets.count() >= 0);
    return same
        ? Optional.of(new Scrape(gained, startTime, cpuSeconds - earlier.cpuSeconds))
        : Optional.empty();
  }

  void addTo(Map<Series, Buckets> sum, int sign) {
    durations.forEach(
        (series, buckets) ->
            sum.computeIfAbsent(series, unused -> new Buckets()).add(buckets, sign));
  }

  private static double value(String line) {
    return Double.parseDouble(line.substring(line.lastIndexOf(' ') + 1));
  }
}
