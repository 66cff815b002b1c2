package io.hollowmark.report;

import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.kube.wire.Json;
import io.hollowmark.scenario.TestRuns;
import io.hollowmark.scenario.run.Report;
import io.hollowmark.scenario.run.Summary;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DisplacedWorkloadsTest {
  @Test
  void upgradeThatPreemptsAnotherWorkloadSaysSoInEveryReport(@TempDir Path folder)
      throws IOException {
    Report report =
        TestRuns.passed(
            TestRuns.run(
                """
        pools: [{count: 2, capacity: {cpu: 4, memory: 16Gi}}]
        pods: [{set: {start-delay: 10ms}}]
        steps:
          - {name: install, apply: {manifest: [%s, %s]}, wait: {}}
          - name: upgrade
            patch: {kind: DaemonSet, with: {spec: {template: {spec: {containers: [{name: c, resources: {requests: {cpu: 300m}}}]}}}}}
            wait: {}
        """
                    .formatted(
                        TestRuns.workload(
                            "DaemonSet",
                            "agent",
                            "",
                            "",
                            "priorityClassName: system-node-critical",
                            "resources: {requests: {cpu: 100m}}"),
                        TestRuns.workload(
                            "Deployment",
                            "web",
                            "replicas: 4",
                            "",
                            "",
                            "resources: {requests: {cpu: 1900m}}"))));
    ReportFolder.create(folder).write(report);

    assertThat(Summary.of(report).lines().findFirst().orElseThrow())
        .contains("2 pods displaced (2 left without room)");
    assertThat(
            List.of(
                Summary.of(report),
                Files.readString(folder.resolve("report.html")),
                Files.readString(folder.resolve("junit.xml"))))
        .allSatisfy(
            text ->
                assertThat(text)
                    .contains(
                        "deployment/default/web: 2 of its 4 pods preempted by daemonset/default/agent during step upgrade; 2 had not found room"));
    assertThat(
            Json.parse(Files.readString(folder.resolve("report.json")))
                .at("/displaced/0")
                .toString())
        .startsWith("{\"object\":\"deployment/default/web\",\"pods\":2,\"reason\":\"preempted\"");
  }
}
