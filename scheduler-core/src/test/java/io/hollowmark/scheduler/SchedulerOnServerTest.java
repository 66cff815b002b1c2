package io.hollowmark.scheduler;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.Message;
import io.hollowmark.apiserver.ApiServer;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.Call;
import io.hollowmark.client.Query;
import io.hollowmark.client.RateLimit;
import io.hollowmark.client.Transport;
import io.hollowmark.client.config.ClusterAccess;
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
import io.hollowmark.runtime.loop.Cancellable;
import io.hollowmark.runtime.loop.Loop;
import io.hollowmark.runtime.pki.CertificateAuthority;
import io.hollowmark.runtime.simulation.Simulation;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The whole scheduler, on the embedded API server and simulated time. */
class SchedulerOnServerTest {
  private final Simulation environment = new Simulation(1, Duration.ofMillis(4));
  private final ClusterAccess access =
      ApiServer.start(environment, new ApiServer.Config(null, CertificateAuthority.create()))
          .admin();
  private final ApiClient client = ApiClient.connect(environment, access, "test");
  private final SchedulerConfig config = new SchedulerConfig(access, new RateLimit(5000, 5000), 1);

  @BeforeEach
  void addTheAccountThatPodsNeed() {
    create(Kinds.SERVICE_ACCOUNT, "{metadata: {namespace: default, name: default}}");
  }

  @Test
  void convergesWhenATenthOfRequestsFailAndWatchesAreCut() {
    IntStream.range(0, 20).forEach(i -> addNode("node-" + i, 10));
    Loop loop = environment.newLoop();
    FaultyTransport faults =
        new FaultyTransport(
            ApiClient.connect(environment, access, loop, "hollow-scheduler").transport(), loop);
    Scheduler.start(environment, new ApiClient(faults, loop), config);
    IntStream.range(0, 120).forEach(i -> addPod("early-" + i, 1, ""));
    advance(20);
    assertThat(faults.podWatchesCut).hasPositiveValue();
    IntStream.range(0, 120).forEach(i -> addPod("late-" + i, 1, ""));

    advance(90);
    assertThat(pods())
        .filteredOn(pod -> node(pod).isEmpty())
        .hasSize(40)
        .allMatch(
            pod ->
                Pods.condition(pod, "PodScheduled")
                    .filter(condition -> condition.getMessage().contains("20 Insufficient cpu"))
                    .isPresent());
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
              public io.hollowmark.runtime.loop.Future<io.hollowmark.client.Response> send(
                  Call call) {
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
    advance(1);
    assertThat(node(pod("one")).equals("a")).isTrue();
    first.close();

    addPod("two", 1, "");
    Scheduler.start(environment, config);
    advance(90);
    assertThat(Pods.condition(pod("two"), "PodScheduled").map(PodCondition::getMessage))
        .contains(
            "0/1 nodes are available: 1 Insufficient cpu. no new claims to deallocate, preemption: 0/1 nodes are available: 1 No preemption victims found for incoming pod.");
  }

  @Test
  void preemptionLeavesUpstreamsConditionsAndEvents() {
    create(Kinds.PRIORITY_CLASS, "{metadata: {name: high}, value: 100}");
    addNode("a", 1);
    Scheduler.start(environment, config);
    addPod("victim", 1, "");
    advance(1);
    assertThat(node(pod("victim")).equals("a")).isTrue();
    addPod("urgent", 1, "high");

    advance(1);
    assertThat(
            Pods.terminating(pod("victim"))
                && pod("urgent").getStatus().getNominatedNodeName().equals("a"))
        .isTrue();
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
    advance(90);
    assertThat(client.loop().await(() -> client.list(Kinds.EVENT_V1, Query.ALL)))
        .map(SchedulerOnServerTest::line)
        .contains(
            "victim Normal Scheduled: Successfully assigned default/victim to a",
            "urgent Warning FailedScheduling: 0/1 nodes are available: 1 Insufficient cpu.",
            "victim Normal Preempted: Preempted by pod " + uid + " on node a",
            "urgent Normal Scheduled: Successfully assigned default/urgent to a");
  }

  @Test
  void bindsAHundredPodsAtOnceAndThenFiftyASecondWhateverItsEvents() {
    IntStream.range(0, 3).forEach(i -> addNode("node-" + i, 100));
    IntStream.range(0, 250).forEach(i -> addPod("pod-" + i, 1, ""));
    Scheduler.start(environment, new SchedulerConfig(access, SchedulerConfig.UPSTREAM_RATE, 1));
    advance(2);
    assertThat(pods().stream().filter(pod -> !node(pod).isEmpty()).count()).isBetween(197L, 201L);
  }

  private void advance(int seconds) {
    environment.newLoop().advance(Duration.ofSeconds(seconds));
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
