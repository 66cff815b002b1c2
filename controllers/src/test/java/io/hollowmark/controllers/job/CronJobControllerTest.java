package io.hollowmark.controllers.job;

import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.controllers.SimulatedCluster;
import io.hollowmark.kube.object.Kinds;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CronJobControllerTest {
  private final SimulatedCluster cluster = new SimulatedCluster(1);
  private final List<Double> starts = cluster.times(Kinds.JOB, job -> true);

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      concurrencyPolicy: Allow      | 1h | 3 | 3
      concurrencyPolicy: Forbid     | 1h | 1 | 1
      concurrencyPolicy: Replace    | 1h | 3 | 1
      suspend: true                 | 1h | 0 | 0
      successfulJobsHistoryLimit: 2 | 1s | 3 | 2
      """)
  void startsAndKeepsJobsAsItsSpecSays(String spec, String runs, int started, int kept) {
    create(spec, runs);
    cluster.advance(200);
    assertThat(starts).hasSize(started);
    assertThat(cluster.all(Kinds.JOB)).hasSize(kept);
  }

  @ParameterizedTest
  @CsvSource({"5, 0", "60, 1"})
  void makesUpOneMissedTimeWithinTheDeadline(int deadline, int started) {
    create("suspend: true, startingDeadlineSeconds: " + deadline, "1s");
    cluster.advance(200);
    cluster.patch(Kinds.CRON_JOB, "tick", "spec: {suspend: false}");
    cluster.advance(5);
    assertThat(starts).hasSize(started);
  }

  private void create(String spec, String runs) {
    cluster.create(
        Kinds.CRON_JOB,
        "tick",
        "spec: {schedule: '@every 1m', %s, jobTemplate: {spec: {template: {metadata: {annotations: {hollowmark.io/run-for: %s}}, spec: {restartPolicy: Never, containers: [{name: c, image: app}]}}}}}"
            .formatted(spec, runs));
  }
}
