package io.hollowmark.report.compare;

import static com.google.common.collect.ImmutableMap.toImmutableMap;
import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Streams;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.report.ReportFolder;
import io.hollowmark.scenario.measure.Objective;
import io.hollowmark.scenario.run.Report;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * The valid runs in one report folder.
 *
 * @param metrics those of each run
 * @param settings the scenarios and clusters among them
 * @param invalid the reports that were left out
 * @param distorted the metrics that the emulator distorted in any of them
 */
public record Runs(
    List<Map<String, Double>> metrics,
    Set<String> settings,
    List<Path> invalid,
    Set<String> distorted) {
  private static final int MAX_DEPTH = 4;

  /**
   * Reads every {@code report.json} in the folder and its subfolders, or one such file. It refuses
   * runs that are not repeats of one another.
   */
  public static Runs read(Path folder) {
    Runs runs = new Runs(new ArrayList<>(), new TreeSet<>(), new ArrayList<>(), new TreeSet<>());
    Map<Path, JsonNode> reports = new LinkedHashMap<>();
    try (Stream<Path> files = Files.walk(folder, MAX_DEPTH, FileVisitOption.FOLLOW_LINKS)) {
      files
          .filter(
              file ->
                  Files.isRegularFile(file)
                      && (file.equals(folder) || file.endsWith(ReportFolder.JSON)))
          .sorted()
          .forEach(file -> reports.put(file, parse(file)));
    } catch (IOException e) {
      throw BadInput.of(folder, e);
    } catch (UncheckedIOException e) {
      throw BadInput.of(folder, requireNonNull(e.getCause()));
    }
    if (reports.isEmpty()) {
      throw new BadInput(
          folder
              + ": holds no "
              + ReportFolder.JSON
              + "; hollow run --repeat N --report-dir writes them");
    }
    Set<String> ids = new LinkedHashSet<>();
    Path first = null;
    for (Map.Entry<Path, JsonNode> entry : reports.entrySet()) {
      Path file = entry.getKey();
      JsonNode report = entry.getValue();
      // A copy of a report, or a link to it, is no second run.
      if (!ids.add(report.path("runId").asText(file.toString()))) {
        continue;
      }
      if (report.path("verdict").asText().equals(Report.INVALID)) {
        runs.invalid.add(file);
        continue;
      }
      first = first == null ? file : first;
      Optional<String> difference = difference(requireNonNull(reports.get(first)), report);
      if (difference.isPresent()) {
        throw new BadInput(
            folder
                + ": holds runs that are not repeats of one another: "
                + first
                + " and "
                + file
                + " differ in "
                + difference.get()
                + ". Give each its own folder");
      }
      runs.add(report);
    }
    return runs;
  }

  Set<String> names() {
    return metrics.stream().flatMap(run -> run.keySet().stream()).collect(toImmutableSet());
  }

  /** A run that measured a side's requests but has no count for one sort never sent it. */
  double[] values(String metric) {
    String side = metric.substring(0, metric.indexOf('.') + 1);
    boolean counted =
        metric.endsWith(".count") && ImmutableSet.of("api.", "client.").contains(side);
    return metrics.stream()
        .filter(
            run ->
                run.containsKey(metric)
                    || (counted && run.keySet().stream().anyMatch(name -> name.startsWith(side))))
        .mapToDouble(run -> run.getOrDefault(metric, 0.0))
        .toArray();
  }

  /** The first setting in which two runs differ. */
  private static Optional<String> difference(JsonNode one, JsonNode other) {
    Stream<String> settings =
        Stream.of("params", "cluster")
            .flatMap(
                group ->
                    Streams.concat(
                            one.path(group).properties().stream(),
                            other.path(group).properties().stream())
                        .map(setting -> "/" + group + "/" + setting.getKey()));
    return Stream.concat(Stream.of("/scenario"), settings)
        .filter(key -> !one.at(key).equals(other.at(key)))
        .findFirst()
        .map(
            key ->
                key.substring(1).replace('/', '.')
                    + " ("
                    + one.at(key)
                    + " and "
                    + other.at(key)
                    + ")");
  }

  private static JsonNode parse(Path file) {
    JsonNode report;
    try {
      report = Json.MAPPER.readTree(file.toFile());
    } catch (JsonProcessingException e) {
      throw new BadInput(file + ": not a whole report: " + e.getOriginalMessage(), e);
    } catch (IOException e) {
      throw BadInput.of(file, e);
    }
    if (!report.path("metrics").isObject() || !report.path("formatVersion").isInt()) {
      throw new BadInput(file + ": not a Hollowmark report");
    }
    if (report.path("formatVersion").asInt() > Report.FORMAT_VERSION) {
      throw new BadInput(
          file + ": written by a newer Hollowmark, in format " + report.path("formatVersion"));
    }
    return ((ObjectNode) report).without("timeline");
  }

  private void add(JsonNode report) {
    for (JsonNode objective : report.path("objectives")) {
      if (objective.path("verdict").asText().equals(Objective.DISTORTED)) {
        distorted.add(objective.path("metric").asText());
      }
    }
    metrics.add(
        report.path("metrics").properties().stream()
            .filter(
                metric ->
                    metric.getValue().isNumber() && Double.isFinite(metric.getValue().asDouble()))
            .collect(toImmutableMap(Map.Entry::getKey, metric -> metric.getValue().asDouble())));
    settings.add(
        report.path("scenario").asText()
            + " on "
            + report.at("/cluster/nodes").asInt()
            + " nodes, "
            + report.at("/cluster/controlPlane").asText());
  }
}
