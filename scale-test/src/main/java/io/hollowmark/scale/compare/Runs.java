package io.hollowmark.scale.compare;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.scale.report.Report;
import io.hollowmark.scale.report.ReportFolder;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * The runs of one report folder that count.
 *
 * @param metrics those of each run
 * @param settings the scenarios and clusters among them
 * @param invalid the reports that were left out
 */
public record Runs(List<Map<String, Double>> metrics, Set<String> settings, List<Path> invalid) {
  private static final int MAX_DEPTH = 4;

  /** Reads every {@code report.json} in the folder and its subfolders, or one such file. */
  public static Runs read(Path folder) {
    Runs runs = new Runs(new ArrayList<>(), new TreeSet<>(), new ArrayList<>());
    try (Stream<Path> files = Files.walk(folder, MAX_DEPTH, FileVisitOption.FOLLOW_LINKS)) {
      files
          .filter(
              file ->
                  Files.isRegularFile(file)
                      && (file.equals(folder) || file.endsWith(ReportFolder.JSON)))
          .sorted()
          .forEach(runs::add);
    } catch (IOException e) {
      throw BadInput.of(folder, e);
    } catch (UncheckedIOException e) {
      throw BadInput.of(folder, requireNonNull(e.getCause()));
    }
    if (runs.metrics.isEmpty() && runs.invalid.isEmpty()) {
      throw new BadInput(
          folder
              + ": holds no "
              + ReportFolder.JSON
              + "; hollow run --repeat N --report-dir writes them");
    }
    return runs;
  }

  Set<String> names() {
    return metrics.stream().flatMap(run -> run.keySet().stream()).collect(toSet());
  }

  /** A run that measured a side's requests but has no count for one sort never sent it. */
  double[] values(String metric) {
    String side = metric.substring(0, metric.indexOf('.') + 1);
    boolean counted = metric.endsWith(".count") && Set.of("api.", "client.").contains(side);
    return metrics.stream()
        .filter(
            run ->
                run.containsKey(metric)
                    || (counted && run.keySet().stream().anyMatch(name -> name.startsWith(side))))
        .mapToDouble(run -> run.getOrDefault(metric, 0.0))
        .toArray();
  }

  private void add(Path file) {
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
    if (report.path("verdict").asText().equals(Report.INVALID)) {
      invalid.add(file);
      return;
    }
    metrics.add(
        report.path("metrics").properties().stream()
            .filter(
                metric ->
                    metric.getValue().isNumber() && Double.isFinite(metric.getValue().asDouble()))
            .collect(toMap(Map.Entry::getKey, metric -> metric.getValue().asDouble())));
    settings.add(
        report.path("scenario").asText()
            + " on "
            + report.at("/cluster/nodes").asInt()
            + " nodes, "
            + report.at("/cluster/controlPlane").asText());
  }
}
