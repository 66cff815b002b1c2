package io.hollowmark.conformance.explain;

import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.kube.object.Kinds;
import io.hollowmark.scenario.TestRuns;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.random.RandomGenerator;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Root causes are named and their advice works, and a healthy cluster has none. */
class RootCausesTest {
  @ParameterizedTest
  @MethodSource("io.hollowmark.conformance.explain.Stall#all")
  void causeIsNamedLiveAndFromADumpAndItsAdviceEndsTheStall(Stall stall, @TempDir Path folder)
      throws IOException {
    try (Testbed cluster = new Testbed(1, 3)) {
      stall.plant().accept(cluster);
      cluster.pass(25);

      stall.assertNamedBy(cluster.explain());
      // A dump's present is its newest timestamp.
      cluster.create("{apiVersion: v1, kind: Namespace, metadata: {name: clock}}");
      stall.assertNamedBy(cluster.explainDump(folder.resolve("dump.json")));

      stall.fix().accept(cluster);
      for (int i = 0; i < 30 && (i == 0 || !cluster.rolledOut()); i++) {
        cluster.pass(10);
      }
      assertThat(cluster.rolledOut()).as(cluster.explain().text()).isTrue();
      assertThat(cluster.explain().findings()).isEmpty();
    }
  }

  @Test
  void randomFaultInARandomHealthyClusterIsNamedAndNothingElseIs() {
    plantAtRandom(0, 4);
  }

  @Test
  @Tag("full")
  void soItIsForTheRestOfAHundredSeeds() {
    plantAtRandom(4, 100);
  }

  private static void plantAtRandom(int firstSeed, int endSeed) {
    List<Stall> stalls = Stall.all();
    for (int seed = firstSeed; seed < endSeed; seed++) {
      RandomGenerator random = new SplittableRandom(seed);
      try (Testbed cluster = new Testbed(seed, random.nextInt(2, 5))) {
        populate(cluster, random);
        assertThat(cluster.explain().findings()).as("seed " + seed).isEmpty();
        Stall stall = stalls.get(random.nextInt(stalls.size()));
        stall.plant().accept(cluster);
        cluster.pass(25);
        stall.assertNamedBy(cluster.explain());
      }
    }
  }

  @Test
  void healthyRolloutsAndRestingJobsGiveNoFindingAtAnyMoment() {
    try (Testbed cluster = new Testbed(1, 3)) {
      populate(cluster, new SplittableRandom(1));
      String slowly = "hollowmark.io/start-delay: 4s, hollowmark.io/stop-delay: 1s";
      cluster.create(
          TestRuns.workload(
              "Job",
              "failed",
              "backoffLimit: 0",
              "hollowmark.io/run-for: 1s, hollowmark.io/exit-code: '1'",
              "restartPolicy: Never",
              ""),
          TestRuns.workload("Job", "later", "suspend: true", "", "restartPolicy: Never", ""),
          Stall.workload("StatefulSet", "db", "replicas: 2", "", ""),
          Stall.workload(
              "Deployment",
              "tight",
              "replicas: 3, strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 1}}",
              "",
              "ports: [{containerPort: 80, hostPort: 80}]"));
      cluster.pass(30);
      cluster.annotateTemplate(Kinds.DEPLOYMENT, "tight", slowly);
      cluster.annotateTemplate(Kinds.STATEFUL_SET, "db", slowly);
      assertThat(cluster.explain().notes())
          .anyMatch(note -> note.startsWith("Under way"))
          .anyMatch(note -> note.contains("job/default/failed, job/default/later"));
      for (int second = 0; second < 30; second++) {
        assertThat(cluster.explain().findings()).as("second " + second).isEmpty();
        cluster.pass(1);
      }
    }
  }

  /** Workloads and policies that trouble nobody, in a namespace of their own. */
  private static void populate(Testbed cluster, RandomGenerator random) {
    cluster.create(
        "{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {pod-security.kubernetes.io/enforce: baseline}}}");
    List<String> manifests =
        new ArrayList<>(
            List.of(
                Stall.object(
                    "LimitRange", "sizes", "limits: [{type: Container, default: {cpu: 10m}}]"),
                Stall.object("ResourceQuota", "roomy", "hard: {pods: 50}"),
                Stall.service("app-0"),
                Stall.budget("shop", "one-at-a-time", "app-0", "maxUnavailable: 1"),
                Stall.autoscaler("shop", "app-0", 1)));
    for (int i = random.nextInt(3); i >= 0; i--) {
      String kind = i == 0 ? "Deployment" : random.nextBoolean() ? "StatefulSet" : "DaemonSet";
      manifests.add(
          Stall.workload(
              kind,
              "app-" + i,
              kind.equals("DaemonSet") ? "" : "replicas: " + random.nextInt(1, 4),
              "",
              ""));
    }
    cluster.create(
        manifests.stream()
            .map(text -> text.replace("metadata: {name: ", "metadata: {namespace: shop, name: "))
            .toArray(String[]::new));
  }
}
