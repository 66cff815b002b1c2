package io.hollowmark.conformance.scheduler;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.protobuf.Message;
import io.hollowmark.apiserver.ApiServer;
import io.hollowmark.apiserver.request.Listening;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.Call;
import io.hollowmark.client.Query;
import io.hollowmark.client.RateLimit;
import io.hollowmark.client.Transport;
import io.hollowmark.client.config.ClusterAccess;
import io.hollowmark.cluster.upstream.ScratchFolder;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodCondition;
import io.hollowmark.k8s.events.v1.Event;
import io.hollowmark.k8s.meta.v1.DeleteOptions;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.yaml.YamlFile;
import io.hollowmark.network.RealEnvironment;
import io.hollowmark.runtime.Cancellable;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.Loop;
import io.hollowmark.runtime.Teardown;
import io.hollowmark.runtime.pki.CertificateAuthority;
import io.hollowmark.scheduler.Scheduler;
import io.hollowmark.scheduler.SchedulerConfig;
import io.hollowmark.testkit.Program;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The whole scheduler, over HTTPS, on the embedded API server. */
class SchedulerOnServerTest {
  private static final Duration PATIENCE = Duration.ofMinutes(3);

  private final Teardown teardown = new Teardown();
  private final Environment environment = teardown.add(new RealEnvironment());
  private final ClusterAccess access =
      teardown
          .add(
              ApiServer.start(
                  environment,
                  new ApiServer.Config(Listening.LOOPBACK, CertificateAuthority.create())))
          .admin();
  private final ApiClient client = ApiClient.connect(environment, access, "test");
  private final SchedulerConfig config = new SchedulerConfig(access, new RateLimit(5000, 5000), 1);

  @BeforeEach
  void addTheAccountThatPodsNeed() {
    create(Kinds.SERVICE_ACCOUNT, "{metadata: {namespace: default, name: default}}");
  }

  @AfterEach
  void stop() {
    teardown.close();
  }

  @Test
  void convergesWhenATenthOfRequestsFailAndWatchesAreCut() {
    IntStream.range(0, 20).forEach(i -> addNode("node-" + i, 10));
    Loop loop = environment.newLoop();
    FaultyTransport faults =
        new FaultyTransport(
            ApiClient.connect(environment, access, loop, "hollow-scheduler").transport(), loop);
    teardown.add(Scheduler.start(environment, new ApiClient(faults, loop), config));
    IntStream.range(0, 120).forEach(i -> addPod("early-" + i, 1, ""));
    await().atMost(PATIENCE).until(() -> faults.podWatchesCut.get() > 0);
    IntStream.range(0, 120).forEach(i -> addPod("late-" + i, 1, ""));

    await()
        .atMost(PATIENCE)
        .untilAsserted(
            () ->
                assertThat(pods())
                    .filteredOn(pod -> node(pod).isEmpty())
                    .hasSize(40)
                    .allMatch(
                        pod ->
                            Pods.condition(pod, "PodScheduled")
                                .filter(
                                    condition ->
                                        condition.getMessage().contains("20 Insufficient cpu"))
                                .isPresent()));
    assertThat(
            pods().stream()
                .filter(pod -> !node(pod).isEmpty())
                .collect(groupingBy(SchedulerOnServerTest::node, counting()))
                .values())
        .hasSize(20)
        .containsOnly(10L);
    assertThat(faults.failures).hasValueGreaterThan(20);
  }

  @Test
  void longListEndsWhenATenthOfItsPagesFail() {
    IntStream.range(0, 40).forEach(i -> addNode("node-" + i, 1));
    Loop loop = environment.newLoop();
    FaultyTransport faults =
        new FaultyTransport(ApiClient.connect(environment, access, loop, "test").transport(), loop);
    // With one node on a page, the list takes forty requests.
    ApiClient onePerPage =
        new ApiClient(
            new Transport() {
              @Override
              public io.hollowmark.runtime.Future<io.hollowmark.client.Response> send(Call call) {
                return call.uri().contains("continue=")
                    ? faults.send(Call.path(call.uri().replace("limit=500", "limit=1")))
                    : ApiClient.connect(environment, access, loop, "test").transport().send(call);
              }

              @Override
              public Cancellable stream(Call call, Listener listener) {
                return faults.stream(call, listener);
              }

              @Override
              public void close() {
                faults.close();
              }
            },
            loop);
    List<Node> nodes = new ArrayList<>();
    loop.await(
        () ->
            onePerPage.pages(
                Kinds.NODE,
                Query.ALL,
                Query.ALL.call(Call.Verb.LIST, Kinds.NODE).param("limit", "1"),
                nodes::add));
    assertThat(nodes).hasSize(40).doesNotHaveDuplicates();
    assertThat(faults.failures).hasPositiveValue();
  }

  @Test
  void successorCountsWhatItsPredecessorBound() {
    addNode("a", 2);
    addPod("one", 2, "");
    Scheduler first = Scheduler.start(environment, config);
    await().atMost(PATIENCE).until(() -> node(pod("one")).equals("a"));
    first.close();

    addPod("two", 1, "");
    teardown.add(Scheduler.start(environment, config));
    await()
        .atMost(PATIENCE)
        .untilAsserted(
            () ->
                assertThat(Pods.condition(pod("two"), "PodScheduled").map(PodCondition::getMessage))
                    .contains(
                        "0/1 nodes are available: 1 Insufficient cpu. no new claims to deallocate, preemption: 0/1 nodes are available: 1 No preemption victims found for incoming pod."));
  }

  @Test
  void preemptionLeavesUpstreamsConditionsAndEvents() {
    create(Kinds.PRIORITY_CLASS, "{metadata: {name: high}, value: 100}");
    addNode("a", 1);
    teardown.add(Scheduler.start(environment, config));
    addPod("victim", 1, "");
    await().atMost(PATIENCE).until(() -> node(pod("victim")).equals("a"));
    addPod("urgent", 1, "high");

    await()
        .atMost(PATIENCE)
        .until(
            () ->
                Pods.terminating(pod("victim"))
                    && pod("urgent").getStatus().getNominatedNodeName().equals("a"));
    assertThat(Pods.condition(pod("victim"), "DisruptionTarget").map(PodCondition::getReason))
        .contains("PreemptionByScheduler");
    client
        .loop()
        .await(
            () ->
                client.delete(
                    Kinds.POD,
                    ObjectMetas.named("default", "victim"),
                    DeleteOptions.newBuilder().setGracePeriodSeconds(0)));
    String uid = pod("urgent").getMetadata().getUid();
    await()
        .atMost(PATIENCE)
        .untilAsserted(
            () ->
                assertThat(client.loop().await(() -> client.list(Kinds.EVENT_V1, Query.ALL)))
                    .map(SchedulerOnServerTest::line)
                    .contains(
                        "victim Normal Scheduled: Successfully assigned default/victim to a",
                        "urgent Warning FailedScheduling: 0/1 nodes are available: 1 Insufficient cpu.",
                        "victim Normal Preempted: Preempted by pod " + uid + " on node a",
                        "urgent Normal Scheduled: Successfully assigned default/urgent to a"));
  }

  @Test
  void commandRefusesAFaultyConfigurationAndARealNode() {
    ScratchFolder folder = teardown.add(ScratchFolder.create());
    Path kubeconfig = folder.kubeconfig("kubeconfig", access);
    Path file =
        folder.write(
            "config.yaml",
            "apiVersion: kubescheduler.config.k8s.io/v1\nkind: KubeSchedulerConfiguration\nextenders: [{}]\n");
    Program.Result badFile =
        Program.run(Program.hollow(), "scheduler", "--kubeconfig", kubeconfig, "--config", file);
    assertThat(badFile.code()).isEqualTo(2);
    assertThat(badFile.err())
        .contains("config.yaml:3", "extenders are not supported")
        .hasLineCount(1);

    create(Kinds.NODE, "{metadata: {name: real}}");
    Program.Result realNode =
        Program.run(Program.hollow(), "scheduler", "--kubeconfig", kubeconfig);
    assertThat(realNode.code()).isEqualTo(3);
    assertThat(realNode.err()).contains("--allow-real-nodes");
  }

  private void addNode(String name, int cores) {
    create(
        Kinds.NODE,
        "{metadata: {name: %s, labels: {hollowmark.io/node: 'true'}}, status: {allocatable: {cpu: '%d', pods: '110'}}}"
            .formatted(name, cores));
  }

  /** It tolerates the taint of a node that has never been Ready. */
  private void addPod(String name, int cores, String priorityClass) {
    create(
        Kinds.POD,
        "{metadata: {namespace: default, name: %s}, spec: {priorityClassName: '%s', tolerations: [{operator: Exists}], containers: [{name: main, image: app, resources: {requests: {cpu: '%d'}}}]}}"
            .formatted(name, priorityClass, cores));
  }

  private <T extends Message> void create(Kind<T> kind, String yaml) {
    client.loop().await(() -> client.create(kind, YamlFile.parse(kind.name(), yaml).object(kind)));
  }

  private Pod pod(String name) {
    return client.loop().await(() -> client.get(Kinds.POD, "default", name));
  }

  private List<Pod> pods() {
    return client.loop().await(() -> client.list(Kinds.POD, Query.ALL));
  }

  private static String node(Pod pod) {
    return pod.getSpec().getNodeName();
  }

  private static String line(Event event) {
    return "%s %s %s: %s"
        .formatted(
            event.getRegarding().getName(), event.getType(), event.getReason(), event.getNote());
  }
}
