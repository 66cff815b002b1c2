package io.hollowmark.scenario.run;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.hollowmark.cluster.ClusterPlan;
import io.hollowmark.explain.Finding;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.scenario.TestRuns;
import io.hollowmark.scenario.file.Scenario;
import io.hollowmark.scenario.measure.PodTracker;
import io.hollowmark.scenario.steps.StepResult;
import io.hollowmark.testkit.Outside;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/**
 * What each bundled scenario promises, at a small size. The full suite adds upstream's control
 * plane and a cluster of the user's.
 */
@Execution(ExecutionMode.CONCURRENT)
class BundledScenariosTest {
  @Nested
  class Embedded extends Outcomes {
    @Test
    void sharedAddressShrinksEndpointsAndPollingMultipliesLists() {
      Report plain = TestRuns.passed(run("node-status-latency", "nodes=10", "services=2"));
      Report changed =
          TestRuns.passed(
              run("node-status-latency", "nodes=10", "services=2", "poll=true", "sharedIp=true"));

      assertThat(TestRuns.metric(changed, "endpoints.maxBytes"))
          .isLessThan(TestRuns.metric(plain, "endpoints.maxBytes") / 5);
      assertThat(TestRuns.metric(changed, "api.LIST.pods.count"))
          .isGreaterThan(25 + plain.metrics().getOrDefault("api.LIST.pods.count", 0).doubleValue());
    }

    @Test
    void rolloutTakesTheUsersOwnDaemonSets(@TempDir Path folder) throws IOException {
      Files.writeString(folder.resolve("a.yaml"), TestRuns.workload("DaemonSet", "mine", ""));

      assertThat(
              TestRuns.passed(run("daemonset-rollout", "nodes=2", "manifest=" + folder))
                  .pods()
                  .created())
          .isEqualTo(4);
    }

    @Test
    void rollPullsANewImageForEveryContainerWithinItsTimeout(@TempDir Path folder)
        throws IOException {
      Path file =
          Files.writeString(
              folder.resolve("a.yaml"),
              TestRuns.workload(
                  "DaemonSet",
                  "mine",
                  "",
                  "hollowmark.io/image-pull: 1s, hollowmark.io/start-delay: 0s, hollowmark.io/run-for.i: 0s",
                  "initContainers: [{name: i, image: 'setup@sha256:00'}]",
                  ""));

      assertThat(
              TestRuns.metric(
                  TestRuns.passed(run("daemonset-rollout", "nodes=1", "manifest=" + file)),
                  "step.roll.seconds"))
          .isGreaterThanOrEqualTo(2);
      assertThat(
              TestRuns.failures(
                  run("daemonset-rollout", "nodes=1", "manifest=" + file, "timeout=100ms")))
          .singleElement()
          .asString()
          .contains("timed out after 100ms");
    }

    @Test
    void manifestWithoutADaemonSetIsRefusedBeforeTheRun(@TempDir Path folder) throws IOException {
      Path file =
          Files.writeString(folder.resolve("a.yaml"), TestRuns.workload("Deployment", "web", ""));

      assertThatThrownBy(() -> TestRuns.scenario("daemonset-rollout", "manifest=" + file))
          .isInstanceOf(BadInput.class)
          .hasMessageContaining(
              "needs a DaemonSet, but there is none in " + file + " (found: Deployment)");
    }

    @Override
    Report run(Scenario scenario) {
      return TestRuns.run(TestRuns.EMBEDDED, scenario);
    }
  }

  @Nested
  @Tag("full")
  @Execution(ExecutionMode.SAME_THREAD)
  class Upstream extends Outcomes {
    @Override
    Report run(Scenario scenario) {
      Outside.needsUpstream();
      return TestRuns.run(ClusterPlan.of(ClusterPlan.ControlPlane.UPSTREAM), scenario);
    }
  }

  abstract static class Outcomes {
    abstract Report run(Scenario scenario);

    Report run(String name, String... parameters) {
      return run(TestRuns.scenario(name, parameters));
    }

    @Test
    void daemonSetRolloutGivesEveryPodItsOwnAddress() {
      Report report = TestRuns.passed(run("daemonset-rollout", "nodes=20"));

      assertThat(report.pods()).isEqualTo(new PodTracker.Totals(200, 100, 100));
      assertThat(report.steps())
          .extracting(StepResult::name)
          .containsExactly("create", "roll", "delete");
    }

    @Test
    void loadReachesItsPodsPerNode() {
      assertThat(
              TestRuns.passed(run("load", "nodes=8", "services=5", "podsPerSecond=0"))
                  .pods()
                  .peakDistinctIps())
          .isGreaterThanOrEqualTo(240);
    }

    @Test
    void podsOfAFailedNodeAreReplaced() {
      Report report =
          TestRuns.passed(
              run(
                  "node-failure",
                  "nodes=10",
                  "failures=1",
                  "gracePeriod=20s",
                  "tolerationSeconds=1"));

      assertThat(report.pods().created()).isEqualTo(55);
      assertThat(TestRuns.metric(report, "nodes.becameNotReady")).isEqualTo(1);
    }

    @Test
    void secondTenantStallsOnThePriorityClassThatTheFirstHolds() {
      Report report = run("partitioned-daemonset-timeout", "nodes=4");

      assertThat(TestRuns.failures(report)).singleElement().asString().contains("tenant-zeta");
      assertThat(report.findings())
          .extracting(Finding::object)
          .containsExactlyInAnyOrderElementsOf(
              IntStream.range(0, 5).mapToObj(i -> "daemonset/zeta-" + i + "/daemonset-0").toList());
      assertThat(report.findings())
          .allSatisfy(
              finding -> {
                assertThat(finding.cause()).isEqualTo("creation-refused");
                assertThat(finding.evidence())
                    .contains("daemonset-priorityclass-0, which is stored on the partition a-m");
              });
    }

    @Test
    void priorityClassOnEveryPartitionEndsTheStall() {
      assertThat(
              TestRuns.passed(run("partitioned-daemonset-timeout", "nodes=4", "fixed=true"))
                  .pods()
                  .peakDistinctIps())
          .isEqualTo(40);
    }

    @Test
    void newDaemonLeavesJobs143mShortWhileThePoolGrowsInVain() {
      Report report = run("daemonset-overhead", "nodes=12");

      assertThat(report.steps())
          .extracting(StepResult::name, StepResult::verdict)
          .contains(tuple("autoscaler-says-both", "passed"), tuple("new-jobs-run", "failed"));
      assertThat(report.findings())
          .singleElement()
          .satisfies(
              finding -> {
                assertThat(finding.cause()).isEqualTo("daemon-overhead");
                assertThat(finding.evidence()).contains("143m short");
                assertThat(finding.count()).isEqualTo(6);
              });
    }

    @Test
    void smallerJobsRunBesideTheNewDaemon() {
      TestRuns.passed(run("daemonset-overhead", "nodes=12", "fixed=true"));
    }

    @Test
    void nodeStatusLatencyReportsItsThreeFigures() {
      assertThat(TestRuns.passed(run("node-status-latency", "nodes=4", "poll=true")).metrics())
          .containsKeys(
              "api.PATCH.nodes/status.p99Millis", "endpoints.maxBytes", "api.LIST.pods.count");
    }

    @Test
    void everyNumaPodReachesItsVerdict() {
      TestRuns.passed(run("numa-topology"));
    }
  }
}
