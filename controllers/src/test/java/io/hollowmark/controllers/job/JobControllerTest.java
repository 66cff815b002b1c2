package io.hollowmark.controllers.job;

import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.controllers.SimulatedCluster;
import io.hollowmark.k8s.batch.v1.JobCondition;
import io.hollowmark.k8s.batch.v1.JobStatus;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Pods;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class JobControllerTest {
  private final SimulatedCluster cluster = new SimulatedCluster(2);
  private final List<Double> created = cluster.times(Kinds.POD, pod -> true);

  @Test
  void changeOfAPodIsActedOnOneSecondLater() {
    List<Double> ready = cluster.times(Kinds.POD, Pods::ready);
    List<Double> reported = cluster.times(Kinds.JOB, job -> job.getStatus().getReady() == 1);
    cluster.workload(Kinds.JOB, "batch", "completions: 3", "start-delay: 1500ms", "run-for: 3s");
    cluster.secondsUntil(() -> !outcome().isEmpty());
    assertThat(outcome()).isEqualTo("Complete");
    assertThat(created).hasSize(3);
    assertThat(reported.get(0) - ready.get(0)).isBetween(1.0, 1.05);
    assertThat(cluster.get(Kinds.JOB, "batch").getStatus().getSucceeded()).isEqualTo(3);
    assertThat(cluster.pods()).noneMatch(JobPods::tracked);
  }

  @Test
  void backoffDoublesFromTenSecondsThoughTheFailedPodsAreDeleted() {
    cluster.workload(Kinds.JOB, "batch", "backoffLimit: 2", "run-for: 1s", "exit-code: '1'");
    for (int failures = 0; failures < 2; failures++) {
      cluster.secondsUntil(
          () ->
              cluster.pods().stream().anyMatch(pod -> Pods.finished(pod) && !JobPods.tracked(pod)));
      cluster.delete(Kinds.POD, cluster.pods().get(0).getMetadata().getName());
      cluster.advance(1);
    }
    cluster.secondsUntil(() -> !outcome().isEmpty());
    assertThat(outcome()).isEqualTo("Failed");
    assertThat(created).hasSize(3);
    assertThat(created.get(1) - created.get(0)).isBetween(11.0, 13.0);
    assertThat(created.get(2) - created.get(1)).isBetween(21.0, 23.0);
    assertThat(cluster.get(Kinds.JOB, "batch").getStatus().getFailed()).isEqualTo(3);
  }

  @Test
  void eachIndexHasItsOwnBackoffAndLimit() {
    cluster.workload(
        Kinds.JOB,
        "batch",
        "completions: 2, parallelism: 2, completionMode: Indexed, backoffLimitPerIndex: 1",
        "run-for: 1s",
        "exit-code: '1'");
    cluster.advance(6);
    cluster.restartControllers();
    cluster.secondsUntil(() -> outcome().equals("Failed"));
    JobStatus status = cluster.get(Kinds.JOB, "batch").getStatus();
    assertThat(created).hasSize(4);
    assertThat(created.get(3) - created.get(0)).isBetween(10.0, 13.0);
    assertThat(status.getFailedIndexes()).isEqualTo("0,1");
    assertThat(status.getFailed()).isEqualTo(4);
    assertThat(JobPlan.outcome(status).orElseThrow().getReason()).isEqualTo("FailedIndexes");
  }

  @Test
  void successPolicyEndsTheJobWithoutCountingTheOtherPodsAsFailed() {
    cluster.workload(
        Kinds.JOB,
        "batch",
        "completions: 9, parallelism: 2, completionMode: Indexed, successPolicy: {rules: [{succeededIndexes: '8'}, {succeededIndexes: '0,2'}]}",
        "run-for: 5s");
    cluster.secondsUntil(() -> outcome().equals("Complete"));
    JobStatus status = cluster.get(Kinds.JOB, "batch").getStatus();
    assertThat(JobPlan.outcome(status).orElseThrow().getMessage())
        .isEqualTo("Matched rules at index 1");
    assertThat(created).hasSize(4);
    assertThat(status.getFailed()).isZero();
  }

  @Test
  void eachIndexRunsOnceThroughRestarts() {
    cluster.workload(
        Kinds.JOB, "batch", "completions: 40, parallelism: 15, completionMode: Indexed");
    while (outcome().isEmpty()) {
      cluster.advance(1.7);
      cluster.restartControllers();
      assertThat(created).hasSizeLessThanOrEqualTo(40);
    }
    assertThat(cluster.get(Kinds.JOB, "batch").getStatus().getCompletedIndexes()).isEqualTo("0-39");
  }

  @Test
  void deadlineEndsTheJobAndCountsItsPodsAsFailed() {
    cluster.workload(
        Kinds.JOB, "batch", "parallelism: 2, activeDeadlineSeconds: 10", "run-for: forever");
    assertThat(cluster.secondsUntil(() -> outcome().equals("Failed"))).isBetween(10.0, 12.5);
    assertThat(cluster.get(Kinds.JOB, "batch").getStatus().getFailed()).isEqualTo(2);
  }

  @Test
  void finishedJobIsDeletedAfterItsTimeToLive() {
    cluster.workload(Kinds.JOB, "batch", "ttlSecondsAfterFinished: 20");
    cluster.secondsUntil(() -> outcome().equals("Complete"));
    assertThat(cluster.secondsUntil(() -> cluster.get(Kinds.JOB, "batch") == null))
        .isBetween(19.0, 21.0);
    assertThat(cluster.pods()).isEmpty();
  }

  @Test
  void runningPodsOfADeletedJobLoseTheirFinalizer() {
    cluster.workload(Kinds.JOB, "batch", "parallelism: 3", "run-for: forever");
    cluster.secondsUntil(() -> cluster.readyPods() == 3);
    cluster.delete(Kinds.JOB, "batch");
    assertThat(cluster.secondsUntil(() -> cluster.pods().isEmpty())).isLessThan(1);
  }

  private String outcome() {
    return Optional.ofNullable(cluster.get(Kinds.JOB, "batch"))
        .flatMap(job -> JobPlan.outcome(job.getStatus()))
        .map(JobCondition::getType)
        .orElse("");
  }
}
