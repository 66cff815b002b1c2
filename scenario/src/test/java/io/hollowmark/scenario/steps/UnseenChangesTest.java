package io.hollowmark.scenario.steps;

import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.client.ApiClient;
import io.hollowmark.cluster.Cluster;
import io.hollowmark.cluster.ClusterOptions;
import io.hollowmark.node.Fleet;
import io.hollowmark.node.behaviour.PodBehaviour;
import io.hollowmark.proxy.Proxy;
import io.hollowmark.proxy.ProxyConfig;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Loop;
import io.hollowmark.runtime.pki.CertificateAuthority;
import io.hollowmark.runtime.simulation.Simulation;
import io.hollowmark.scenario.TestRuns;
import io.hollowmark.scenario.file.Scenario;
import io.hollowmark.scenario.measure.Measurements;
import io.hollowmark.scenario.measure.RateLimits;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Waits while some of the run's watches are 20 s behind. An assert asks the server itself. */
class UnseenChangesTest {
  private static final String AGENT = TestRuns.workload("DaemonSet", "agent", "");
  private static final String GATED_POD =
      "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {schedulingGates: [{name: g}], containers: [{name: c, image: pause}]}}";
  private static final String CONFIG_MAP =
      "{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}}";

  @Test
  void podThatTheWatchHasNotShownYetIsNotGone() {
    Played played = run(lag("pods"), apply(GATED_POD), "wait: {kind: Pod, for: gone}");

    assertThat(played.failure()).contains("1 of 1 not gone");
  }

  @Test
  void otherObjectThatTheWatchHasNotShownYetIsNotGone() {
    Played played =
        run(
            apply(CONFIG_MAP.formatted("first")),
            lag("configmaps"),
            "{%s, wait: {for: gone}}".formatted(apply(CONFIG_MAP.formatted("second"))));

    assertThat(played.failure()).contains("1 of 1 not gone");
  }

  @Test
  void workloadIsNotGoneBeforePodsThatTheWatchHasNotShownYet() {
    passes(
        lag("pods"),
        apply(TestRuns.workload("ReplicaSet", "web", "replicas: 2")),
        "pause: 1s",
        "{delete: {kind: ReplicaSet}, wait: {}}",
        "assert: {kind: Pod, equals: 0}");
  }

  @Test
  void objectThatCameAndWentUnseenIsGoneWithoutTheWatch() {
    Played played =
        run(lag("pods"), apply(GATED_POD), "{name: last, delete: {kind: Pod}, wait: {}}");

    assertThat(played.failure()).isEmpty();
    assertThat(played.steps().get("last").seconds()).isLessThan(1);
  }

  @Test
  void podsThatWereJustDeletedDoNotCountAsReady() {
    passes(
        ready(AGENT),
        lag("pods"),
        "{delete: {kind: Pod}, wait: {kind: DaemonSet, for: ready}}",
        "assert: {kind: Pod, where: {status.phase: Running, metadata.deletionTimestamp: ''}, equals: 2}");
  }

  @Test
  void earlierObjectOfTheSameNameDoesNotCount() {
    passes(
        ready(AGENT),
        lag("daemonsets, pods"),
        "delete: {kind: DaemonSet}",
        ready(AGENT),
        "assert: {kind: DaemonSet, each: {status.numberAvailable: 2}}");
  }

  @Test
  void daemonSetHasToCoverNodesThatWereJustAdded() {
    passes(
        ready(
            TestRuns.workload("DaemonSet", "agent", "", "hollowmark.io/start-delay: 10s", "", "")),
        lag("nodes, daemonsets, pods"),
        "nodes: {add: 1}",
        "wait: {kind: DaemonSet}",
        "assert: {kind: DaemonSet, each: {status.numberAvailable: 3}}");
  }

  @Test
  void daemonSetHasToLeaveNodesThatWereJustRemoved() {
    passes(
        ready(AGENT),
        lag("nodes, daemonsets, pods"),
        "{nodes: {remove: 1}, wait: {kind: DaemonSet, for: ready}}",
        "assert: {kind: DaemonSet, each: {status.desiredNumberScheduled: 1}}");
  }

  @Test
  void daemonSetHasToCoverNodesThatWereJustLabelled() {
    passes(
        "patch: {kind: Node, limit: 1, with: {metadata: {labels: {agent: wanted}}}}",
        ready(TestRuns.workload("DaemonSet", "agent", "", "", "nodeSelector: {agent: wanted}", "")),
        lag("nodes, daemonsets, pods"),
        "patch: {kind: Node, with: {metadata: {labels: {agent: wanted}}}}",
        "wait: {kind: DaemonSet}",
        "assert: {kind: DaemonSet, each: {status.numberAvailable: 2}}");
  }

  @Test
  void daemonSetHasToCoverNewNodesThatAreStillTainted() {
    passes(
        ready(AGENT),
        "{nodes: {add: 30}, wait: {kind: DaemonSet}}",
        "assert: {kind: DaemonSet, each: {status.numberAvailable: 32}}");
  }

  @Test
  void daemonSetHasToCoverNodesThatWereJustResumed() {
    passes(
        ready(AGENT),
        "{nodes: {stop: 1}, wait: {}}",
        "pause: 10s",
        lag("nodes, daemonsets, pods"),
        "{nodes: {resume: 1}, wait: {kind: DaemonSet}}",
        "assert: {kind: DaemonSet, each: {status.numberAvailable: 2}}");
  }

  @Test
  void podsOfAnEarlierWorkloadOfItsNameSayNothingOfThisOnes() {
    String web = TestRuns.workload("ReplicaSet", "web", "replicas: 2");
    passes(
        ready(web),
        "{delete: {kind: ReplicaSet}, wait: {}}",
        lag("pods"),
        apply(web),
        "pause: 1s",
        "{delete: {kind: ReplicaSet}, wait: {}}",
        "assert: {kind: Pod, equals: 0}");
  }

  @Test
  void stepBesideAWaitDoesNotMakeItForgetAChange() {
    passes(
        ready(
            TestRuns.workload(
                "StatefulSet", "db", "replicas: 1", "hollowmark.io/start-delay: 5s", "", "")),
        lag("pods, statefulsets"),
        "parallel: [{steps: [{delete: {kind: Pod}, wait: {kind: StatefulSet, for: ready}}, {assert: {kind: Pod, each: {status.phase: Running}}}]}, {steps: [{pause: 3s}, {wait: {kind: Pod}}]}]");
  }

  @Test
  void namespaceThatNothingWatchedIsNotGone() {
    Played played =
        run(
            "apply: {namespaces: team, manifest: %s}".formatted(CONFIG_MAP.formatted("c")),
            "wait: {kind: Namespace, for: gone}");

    assertThat(played.failure()).contains("1 of 1 not gone");
  }

  @Test
  void lagIsNoStall() {
    passes(lag("pods, daemonsets"), "{%s, wait: {stallAfter: 10s}}".formatted(apply(AGENT)));
  }

  @Test
  void figuresCountWhatTheRunHasJustMade() {
    passes(lag("pods"), apply(GATED_POD), "assert: {metric: pods.created, equals: 1}");
  }

  @Test
  void waitThatTimesOutBeforeTheWatchCatchesUpSaysSo() {
    Played played =
        run(lag("pods"), "{%s, wait: {for: gone, timeout: 5s}}".formatted(apply(GATED_POD)));

    assertThat(played.failure())
        .contains("timed out after 5s; the watch has not yet shown the change to pod/default/p");
  }

  @Test
  void podIsGoneOnceAnotherHasTakenItsName() {
    passes(
        ready(TestRuns.workload("StatefulSet", "db", "replicas: 1")),
        "{delete: {kind: Pod}, wait: {for: gone}}");
  }

  private static void passes(String... steps) {
    assertThat(run(steps).failure()).isEmpty();
  }

  private static String apply(String manifest) {
    return "apply: {manifest: %s}".formatted(manifest);
  }

  private static String ready(String manifest) {
    return "{%s, wait: {}}".formatted(apply(manifest));
  }

  /** Cuts the open watches, and holds back those that take their place. */
  private static String lag(String resources) {
    return "steps: [{faults: [{verbs: [watch], resources: [%s], cutAfter: 1s, delay: 20s}]}, {pause: 3s}]"
        .formatted(resources);
  }

  /** A run's faults spare its own watches, so here those have a proxy, and nothing else has. */
  private static Played run(String... steps) {
    Scenario scenario =
        TestRuns.scenario("pools: [{count: 2}]\nsteps:\n  - " + String.join("\n  - ", steps));
    Simulation simulation = new Simulation(1, Duration.ofMillis(2));
    Loop loop = simulation.newLoop();
    try (Cluster cluster =
            Cluster.startWithoutScheduler(
                simulation,
                TestRuns.EMBEDDED,
                scenario.layout(),
                ClusterOptions.simulated(simulation));
        Proxy proxy =
            Proxy.start(
                simulation,
                ProxyConfig.forwardingTo("only", cluster.admin()),
                Proxy.Options.local(null, CertificateAuthority.create(), 1))) {
      Fleet fleet = cluster.startNodes("run", (uid, nanos) -> {});
      cluster.startScheduler();
      ApiClient writer = ApiClient.connect(simulation, cluster.admin(), "test");
      ApiClient watcher = ApiClient.connect(simulation, proxy.admin(), "test");
      Measurements measurements =
          new Measurements(
              simulation,
              loop,
              "run",
              Measurements.Servers.SIMULATED,
              new RateLimits.Outside(null, null));
      RunInformers informers =
          new RunInformers(
              List.of(watcher),
              watcher,
              "run",
              Map.of(),
              measurements,
              pod -> PodBehaviour.of(pod, List.of(), 1),
              Duration.ofSeconds(50));
      StepRunner runner =
          new StepRunner(
              new StepClients(writer, List.of(writer), proxy::setFaults),
              informers,
              measurements,
              new RunLabels("run", Map.of(), false),
              fleet,
              1,
              ProgressListener.NONE);
      String failure =
          loop.await(
              () ->
                  informers
                      .start()
                      .compose(listed -> runner.run(scenario.steps()))
                      .map("")
                      .recover(cause -> Future.succeededFuture(cause.toString())));
      return new Played(failure, runner.results());
    }
  }

  private record Played(String failure, Map<String, StepResult> steps) {}
}
