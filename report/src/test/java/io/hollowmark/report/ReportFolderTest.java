package io.hollowmark.report;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.scenario.TestRuns;
import io.hollowmark.scenario.run.Report;
import io.hollowmark.testkit.Outside;
import io.hollowmark.testkit.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReportFolderTest {
  private static final String HOSTILE =
      "</script><img src=x onerror=\"document.title='owned'\">&]]>";

  @TempDir static Path folder;
  private static Report report;

  @BeforeAll
  static void writeAFailedRun() {
    report =
        TestRuns.run(
            """
        params: {words: ""}
        clock: real
        pools: [{count: 2}]
        steps:
          - {name: "${words}", apply: {manifest: %s}, wait: {}}
          - {name: stall, apply: {manifest: %s}, wait: {stallAfter: 1s}}
        """
                .formatted(
                    TestRuns.workload("DaemonSet", "good", ""),
                    TestRuns.workload("DaemonSet", "bad", "", "", "priorityClassName: absent", "")),
            "words=" + HOSTILE);
    ReportFolder.create(folder).write(report);
  }

  @Test
  void jsonHasTheKeysThatScriptsRelyOn() throws IOException {
    JsonNode report = json("report.json");

    assertThat(report.at("/steps/1/verdict").asText()).isEqualTo("failed");
    assertThat(report.at("/steps/0/name").asText()).isEqualTo(HOSTILE);
    assertThat(report.at("/findings/0").fieldNames())
        .toIterable()
        .containsExactly("cause", "object", "count", "nodes", "evidence", "advice");
    assertThat(
            List.of(
                "/formatVersion",
                "/seed",
                "/cluster/nodes",
                "/steps/0/seconds",
                "/pods/created",
                "/pods/peakReady",
                "/pods/peakDistinctIps",
                "/metrics/podStartup.p99Millis",
                "/metrics/api.PATCH.pods~1status.p99Millis",
                "/emulator/cpuSeconds",
                "/emulator/peakRssMegabytes"))
        .allSatisfy(key -> assertThat(report.at(key).asDouble()).as(key).isPositive());
  }

  @Test
  void junitIsWellFormedWithOneFailure() throws Exception {
    org.w3c.dom.Document junit =
        DocumentBuilderFactory.newInstance()
            .newDocumentBuilder()
            .parse(folder.resolve("junit.xml").toFile());

    assertThat(
            junit
                .getElementsByTagName("testcase")
                .item(0)
                .getAttributes()
                .getNamedItem("name")
                .getNodeValue())
        .isEqualTo(HOSTILE);
    assertThat(
            junit
                .getElementsByTagName("failure")
                .item(0)
                .getParentNode()
                .getAttributes()
                .getNamedItem("name")
                .getNodeValue())
        .isEqualTo("stall");
  }

  @Test
  void perfdashFilesHaveUpstreamsShapes() throws IOException {
    assertThat(json("APIResponsivenessPrometheus_trial_").at("/dataItems/0/labels").fieldNames())
        .toIterable()
        .containsExactlyInAnyOrder(
            "Verb", "Resource", "Subresource", "Scope", "Count", "SlowCount");
    assertThat(json("PodStartupLatency_PodStartupLatency_trial_").findValuesAsText("Metric"))
        .containsExactlyInAnyOrder(
            "create_to_schedule",
            "schedule_to_run",
            "run_to_watch",
            "schedule_to_watch",
            "pod_startup");
    assertThat(json("SchedulingThroughput_trial_").fieldNames())
        .toIterable()
        .containsExactly("perc50", "perc90", "perc99", "max");
  }

  @Test
  void pageDrawsItsChartInChromiumAndKeepsHtmlInANameAsText(@TempDir Path profile) {
    String page =
        Program.run(
                Outside.program("chromium"),
                "--headless",
                "--no-sandbox",
                "--disable-gpu",
                "--disable-background-networking",
                "--host-resolver-rules=MAP * ~NOTFOUND",
                "--user-data-dir=" + profile,
                "--dump-dom",
                folder.resolve("report.html").toUri())
            .succeeded();
    org.jsoup.nodes.Document shown = org.jsoup.Jsoup.parse(page);

    assertThat(shown.select("#curves:has(canvas)").attr("aria-label"))
        .matches("Pods and nodes over [1-9][\\d.]* seconds");
    assertThat(shown.select("img, [src], link[href^=http]")).isEmpty();
    assertThat(shown.title()).doesNotContain("owned");
    assertThat(shown.text()).containsSubsequence(report.findings().get(0).cause(), HOSTILE);
  }

  @Test
  void reusedFolderLosesTheEarlierRunsFilesAndNoOthers(@TempDir Path reused) throws IOException {
    Path earlier =
        Files.writeString(
            reused.resolve("SchedulingThroughput_load_2025-01-01T00:00:00Z.json"), "{}");
    Path foreign =
        Files.writeString(
            reused.resolve("SchedulingThroughput_load_2024-06-06T00:00:00Z.json"), "{}");
    Files.writeString(
        reused.resolve("report.json"),
        "{\"scenario\": \"load\", \"startedAt\": \"2025-01-01T00:00:00Z\"}");

    ReportFolder.create(reused).write(report);

    assertThat(earlier).doesNotExist();
    assertThat(foreign).exists();
  }

  private static JsonNode json(String prefix) throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      return Json.parse(
          Files.readString(
              files
                  .filter(file -> file.getFileName().toString().startsWith(prefix))
                  .findFirst()
                  .orElseThrow()));
    }
  }
}
