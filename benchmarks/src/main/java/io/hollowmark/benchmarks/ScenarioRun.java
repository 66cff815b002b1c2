package io.hollowmark.benchmarks;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Preconditions;
import io.hollowmark.cluster.upstream.ScratchFolder;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.report.ReportFolder;
import io.hollowmark.scenario.run.Report;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.Set;
import java.util.stream.Stream;

/** One {@code hollow run}, with its report. */
record ScenarioRun(Measured process, JsonNode report) {
  /** The same with components that are as fast as the machine, to measure what work costs. */
  static ScenarioRun unthrottled(Object... arguments) throws IOException, InterruptedException {
    return of(
        Stream.concat(
                Arrays.stream(arguments),
                Stream.of(
                        "--controller-qps",
                        "--controller-burst",
                        "--scheduler-qps",
                        "--scheduler-burst")
                    .map(flag -> flag + "=5000"))
            .toArray());
  }

  /**
   * Fails unless every step passed. A run that did so but is invalid is for its caller to judge.
   */
  static ScenarioRun of(Object... arguments) throws IOException, InterruptedException {
    try (ScratchFolder folder = ScratchFolder.create()) {
      Measured process =
          Measured.of(
              Stream.concat(
                      Stream.of("run", "--report-dir", folder.path()), Arrays.stream(arguments))
                  .toArray());
      System.err.println(
          process
              .output()
              .lines()
              .filter(line -> !line.matches(".*: [\\d,]+ of [\\d,]+"))
              .collect(joining("\n")));
      JsonNode report = Json.parse(Files.readString(folder.path().resolve(ReportFolder.JSON)));
      Preconditions.checkState(
          Set.copyOf(report.path("steps").findValuesAsText("verdict"))
              .equals(Set.of(Report.PASSED)),
          "a step did not pass");
      return new ScenarioRun(process, report);
    }
  }

  String verdict() {
    return report.path("verdict").asText();
  }

  double pods() {
    return report.at("/pods/created").asDouble();
  }

  /** Of the command and of every program that it started. */
  double cpuMillisPerPod() {
    return process.totalCpuMillis() / pods();
  }

  double metric(String name) {
    return report.path("metrics").required(name).asDouble();
  }
}
