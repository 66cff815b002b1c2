package io.hollowmark.scenario.run;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.Message;
import io.hollowmark.apiserver.ApiServer;
import io.hollowmark.apiserver.request.Listening;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.Query;
import io.hollowmark.client.RateLimit;
import io.hollowmark.client.config.ClusterAccess;
import io.hollowmark.cluster.Cluster;
import io.hollowmark.cluster.ClusterOptions;
import io.hollowmark.cluster.ClusterPlan;
import io.hollowmark.cluster.upstream.UpstreamComponent;
import io.hollowmark.cluster.upstream.UpstreamServer;
import io.hollowmark.controllers.Controllers;
import io.hollowmark.controllers.ControllersConfig;
import io.hollowmark.k8s.core.v1.ConfigMap;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.kube.yaml.YamlFile;
import io.hollowmark.network.RealEnvironment;
import io.hollowmark.node.NodePool;
import io.hollowmark.proxy.Fault;
import io.hollowmark.proxy.Proxy;
import io.hollowmark.proxy.ProxyConfig;
import io.hollowmark.proxy.TrafficMetrics;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.Teardown;
import io.hollowmark.runtime.pki.CertificateAuthority;
import io.hollowmark.scenario.TestRuns;
import io.hollowmark.scenario.file.Scenario;
import io.hollowmark.scenario.measure.Displaced;
import io.hollowmark.testkit.Outside;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs on a cluster that the user names. */
class GivenClusterTest {
  private final Teardown teardown = new Teardown();
  private final Environment environment = teardown.add(new RealEnvironment());

  @AfterEach
  void stop() {
    teardown.close();
  }

  @Test
  void failedRunRemovesWhatItMadeAndNothingElse() {
    ClusterAccess access =
        teardown.add(Cluster.start(environment, TestRuns.EMBEDDED, ClusterOptions.SERVED)).admin();
    ApiClient client = ApiClient.connect(environment, access, "test");
    client
        .loop()
        .await(
            () ->
                client.create(
                    Kinds.CONFIG_MAP,
                    ConfigMap.newBuilder()
                        .setMetadata(ObjectMetas.named("default", "theirs"))
                        .build()));

    Report report =
        TestRuns.run(
            TestRuns.on(access, ClusterPlan.SchedulerChoice.NONE),
            TestRuns.scenario(
                """
        pools: [{count: 2}]
        steps:
          - {apply: {namespaces: [default, own], manifest: %s}, wait: {}}
          - apply: {manifest: {apiVersion: v1, kind: ConfigMap, metadata: {name: theirs}}}
        """
                    .formatted(TestRuns.workload("Deployment", "web", "replicas: 2"))));

    assertThat(TestRuns.failures(report)).singleElement().asString().contains("it exists already");
    for (Kind<?> kind : List.of(Kinds.NODE, Kinds.POD, Kinds.DEPLOYMENT)) {
      assertThat(names(client, kind)).isEmpty();
    }
    assertThat(names(client, Kinds.NAMESPACE)).contains("default").doesNotContain("own");
    assertThat(names(client, Kinds.CONFIG_MAP)).contains("theirs");
  }

  @Test
  void runNamesAnothersPodThatItPreemptsAndLeavesOutTheFiguresOfOneServerAmongTwo() {
    ClusterAccess access =
        teardown.add(Cluster.start(environment, TestRuns.EMBEDDED, ClusterOptions.SERVED)).admin();
    ApiClient client = ApiClient.connect(environment, access, "test");
    TestRuns.awaitDefaultAccount(client);
    for (String server : List.of("a", "b")) {
      create(
          client,
          Kinds.LEASE,
          "{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {namespace: kube-system, name: apiserver-%s, labels: {apiserver.kubernetes.io/identity: kube-apiserver}}}"
              .formatted(server));
    }
    create(
        client,
        Kinds.POD,
        "{apiVersion: v1, kind: Pod, metadata: {namespace: default, name: theirs}, spec: {nodeName: hollow-node-0, containers: [{name: c, image: pause, resources: {requests: {cpu: 3}}}]}}");

    Report report =
        TestRuns.passed(
            TestRuns.run(
                TestRuns.on(access, ClusterPlan.SchedulerChoice.NONE),
                TestRuns.scenario(
                    """
        pools: [{count: 1, capacity: {cpu: 4, memory: 16Gi}}]
        steps: [{name: install, apply: {manifest: %s}, wait: {}}]
        """
                        .formatted(
                            TestRuns.workload(
                                "DaemonSet",
                                "agent",
                                "",
                                "",
                                "priorityClassName: system-node-critical",
                                "resources: {requests: {cpu: 2}}")))));

    assertThat(report.displaced())
        .containsExactly(
            new Displaced(
                "pod/default/theirs",
                1,
                "preempted",
                1,
                List.of("daemonset/default/agent"),
                "install",
                1));
    assertThat(report.metrics().keySet()).noneMatch(name -> name.startsWith("api."));
    assertThat(report.notes()).anyMatch(note -> note.contains("2 API servers"));
  }

  @Test
  void firstStepWaitsUntilSlowControllersHaveLiftedTheNotReadyTaint() {
    ClusterAccess access =
        teardown
            .add(
                ApiServer.start(
                    environment,
                    new ApiServer.Config(Listening.LOOPBACK, CertificateAuthority.create())))
            .admin();
    teardown.add(
        Controllers.start(
            environment,
            new ControllersConfig(
                access,
                new RateLimit(5, 5),
                List.of("*"),
                ControllersConfig.DEFAULT_GRACE_PERIOD,
                false,
                1)));

    TestRuns.passed(
        TestRuns.run(
            TestRuns.on(access, ClusterPlan.SchedulerChoice.NONE),
            TestRuns.scenario(
                """
        pools: [{count: 30}]
        steps:
          - assert: {kind: Node, where: {spec.taints.0.key: node.kubernetes.io/not-ready}, equals: 0}
        """)));
  }

  @Test
  void runKeepsToItsOwnNodesBesideThoseOfAnotherProcess() {
    Cluster cluster =
        teardown.add(Cluster.start(environment, TestRuns.EMBEDDED, ClusterOptions.SERVED));
    cluster.startNodes(List.of(NodePool.of(3)));

    Report report =
        TestRuns.run(
            TestRuns.on(cluster.admin(), ClusterPlan.SchedulerChoice.NONE),
            TestRuns.scenario(
                """
        pools: [{name: own, count: 2}]
        steps:
          - {apply: {manifest: %s}, wait: {}}
          - assert: {kind: Node, equals: 2}
          - assert: {kind: Pod, each: {spec.nodeName: "own-*"}, equals: 2}
        """
                    .formatted(TestRuns.workload("DaemonSet", "agent", ""))));

    TestRuns.passed(report);
  }

  @Test
  void mainScenarioPassesWhileATenthOfAllRequestsFailAndEveryWatchIsCut() {
    CertificateAuthority authority = CertificateAuthority.create();
    ApiServer server =
        teardown.add(
            ApiServer.start(environment, new ApiServer.Config(Listening.LOOPBACK, authority)));
    Proxy proxy =
        teardown.add(
            Proxy.start(
                environment,
                ProxyConfig.forwardingTo("only", server.admin()),
                Proxy.Options.local(Listening.LOOPBACK, authority, 1)));
    proxy.setFaults(
        Fault.readAll(YamlFile.parse("faults", "[{status: 500, share: 0.1}, {cutAfter: 5s}]")));
    teardown.add(
        Controllers.start(
            environment,
            new ControllersConfig(
                proxy.admin(),
                new RateLimit(5000, 5000),
                List.of("*"),
                ControllersConfig.DEFAULT_GRACE_PERIOD,
                false,
                1)));

    Report report =
        TestRuns.passed(
            TestRuns.run(
                TestRuns.on(proxy.admin(), ClusterPlan.SchedulerChoice.HOLLOW),
                TestRuns.scenario("daemonset-rollout", "nodes=6")));

    assertThat(report.pods().peakDistinctIps()).isEqualTo(30);
    assertThat(
            proxy.traffic().stream()
                .filter(row -> row.labels().code() == 500)
                .mapToLong(TrafficMetrics.Row::count)
                .sum())
        .isGreaterThan(50);
  }

  @Test
  @Tag("full")
  void bundledScenariosRunOneAfterAnotherOnARealCluster() {
    ClusterAccess access = realCluster(List.of());
    for (Scenario scenario :
        List.of(
            TestRuns.scenario("daemonset-rollout", "nodes=5"),
            TestRuns.scenario("load", "nodes=3", "services=5", "podsPerSecond=0"),
            TestRuns.scenario("node-failure", "nodes=10", "failures=1"),
            TestRuns.scenario("node-status-latency", "nodes=4"),
            TestRuns.scenario("daemonset-overhead", "nodes=4", "fixed=true"),
            TestRuns.scenario("partitioned-daemonset-timeout", "nodes=2"),
            TestRuns.scenario("numa-topology"))) {
      TestRuns.passed(
          TestRuns.run(TestRuns.on(access, ClusterPlan.SchedulerChoice.HOLLOW), scenario));
    }
  }

  @Test
  void requestCountsAgreeWithTheRealServersAuditLog(@TempDir Path folder) throws IOException {
    Path log = folder.resolve("audit.log");
    Path policy =
        Files.writeString(
            folder.resolve("policy.yaml"),
            "apiVersion: audit.k8s.io/v1\nkind: Policy\nomitStages: [RequestReceived]\nrules: [{level: Metadata}]\n");
    ClusterAccess access =
        realCluster(List.of("--audit-log-path=" + log, "--audit-policy-file=" + policy));

    Report report =
        TestRuns.passed(
            TestRuns.run(
                TestRuns.on(access, ClusterPlan.SchedulerChoice.HOLLOW),
                TestRuns.scenario("daemonset-rollout", "nodes=4", "daemonSets=2")));

    Map<String, Long> audited =
        Files.readAllLines(log).stream()
            .map(Json::parse)
            .collect(
                groupingBy(
                    event ->
                        event.path("verb").asText()
                            + " "
                            + event.at("/objectRef/resource").asText()
                            + "/"
                            + event.at("/objectRef/subresource").asText(),
                    counting()));
    // A pod's last requests may still be in flight when the run takes its figures.
    Set<String> lastOfAPod = Set.of("delete pods/", "patch pods/status");
    Map.of(
            "api.POST.pods",
            "create pods/",
            "api.POST.pods/binding",
            "create pods/binding",
            "client.POST.pods/binding",
            "create pods/binding",
            "api.PATCH.pods/status",
            "patch pods/status",
            "client.PATCH.pods/status",
            "patch pods/status",
            "api.DELETE.pods",
            "delete pods/",
            "api.POST.serviceaccounts/token",
            "create serviceaccounts/token")
        .forEach(
            (metric, line) ->
                assertThat(audited.get(line) - (long) TestRuns.metric(report, metric + ".count"))
                    .as(metric)
                    .isBetween(0L, lastOfAPod.contains(line) ? 2L : 0L));
  }

  private ClusterAccess realCluster(List<String> flags) {
    Outside.needsUpstream();
    UpstreamServer server =
        teardown.add(UpstreamServer.start(environment, CertificateAuthority.create(), flags));
    teardown.add(
        UpstreamComponent.controllers(
            server.admin(),
            server.authority(),
            new RateLimit(5000, 5000),
            List.of("--node-monitor-grace-period=25s")));
    return server.admin();
  }

  private static List<String> names(ApiClient client, Kind<?> kind) {
    return client
        .loop()
        .await(
            () ->
                client
                    .list(kind, Query.ALL)
                    .map(
                        all ->
                            all.stream().map(object -> ObjectMetas.of(object).getName()).toList()));
  }

  private static <T extends Message> void create(ApiClient client, Kind<T> kind, String yaml) {
    client.loop().await(() -> client.create(kind, YamlFile.parse("object", yaml).object(kind)));
  }
}
