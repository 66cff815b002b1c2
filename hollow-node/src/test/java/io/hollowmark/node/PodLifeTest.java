package io.hollowmark.node;

import static io.hollowmark.node.Rig.pod;
import static io.hollowmark.node.Rig.with;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.k8s.core.v1.ContainerStateTerminated;
import io.hollowmark.k8s.core.v1.ContainerStatus;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodStatus;
import io.hollowmark.k8s.meta.v1.OwnerReference;
import io.hollowmark.k8s.meta.v1.Time;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.time.Times;
import io.hollowmark.kube.yaml.YamlFile;
import io.hollowmark.node.behaviour.BehaviourRule;
import io.hollowmark.node.scripted.Sent;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class PodLifeTest {
  private static final String OWNED_BY_JOB =
      "{apiVersion: batch/v1, kind: Job, name: j, uid: j, controller: true}";

  private final Rig rig = new Rig();

  @ParameterizedTest
  @EnumSource(TrafficMode.class)
  void initContainersFinishInOrderAndThenThePodIsReady(TrafficMode traffic) {
    rig.start(1, traffic);
    rig.create(
        with(
            pod("p", 0),
            "initContainers: [{name: c, image: nowhere.invalid/x}, {name: a, image: nowhere.invalid/x}, {name: b, image: nowhere.invalid/x}]"));
    List<String> stages = new ArrayList<>();
    rig.pass(1);

    rig.until(
        () -> {
          stages.add(
              rig.status("p").getInitContainerStatusesList().stream()
                      .map(
                          init ->
                              init.getState().hasRunning()
                                  ? "R"
                                  : init.getState().hasTerminated() ? "T" : "-")
                      .collect(joining())
                  + " "
                  + rig.condition("p", "Initialized")
                  + " "
                  + rig.condition("p", "Ready"));
          return Pods.ready(rig.get("p"));
        });

    assertThat(stages.stream().distinct())
        .containsExactly(
            "--- False False",
            "R-- False False",
            "T-- False False",
            "TR- False False",
            "TT- False False",
            "TTR False False",
            "TTT True False",
            "TTT True True");
  }

  @ParameterizedTest
  @EnumSource(TrafficMode.class)
  void crashingContainerIsRestartedWithGrowingBackOff(TrafficMode traffic) {
    rig.start(1, traffic);
    rig.create(pod("p", 0, "run-for=2s", "exit-code=1"));
    rig.pass(2);

    for (int backOff : List.of(0, 10, 20, 40, 80, 160, 300, 300)) {
      int restarts = rig.container("p").getRestartCount();
      rig.until(() -> rig.container("p").getRestartCount() > restarts);
      ContainerStatus restarted = rig.container("p");
      assertThat(restarted.getRestartCount()).isEqualTo(restarts + 1);
      assertThat(restarted.getLastState().getTerminated().getExitCode()).isEqualTo(1);
      // A kubelet looks again every 10 to 15 seconds.
      assertThat(
              restarted.getState().getRunning().getStartedAt().getSeconds()
                  - restarted.getLastState().getTerminated().getFinishedAt().getSeconds())
          .isBetween((long) backOff, backOff + 17L);
      assertThat(rig.status("p").getPhase()).isEqualTo("Running");
    }
    rig.pass(30);
    assertThat(rig.container("p").getState().getWaiting().getReason())
        .isEqualTo("CrashLoopBackOff");
  }

  @ParameterizedTest
  @CsvSource({
    "Never, 1, Failed, false",
    "Never, 0, Succeeded, false",
    "OnFailure, 0, Succeeded, false",
    "OnFailure, 1, Running, true",
    "Always, 0, Running, true"
  })
  void restartPolicyDecidesWhatFollowsAnExit(
      String policy, int code, String phase, boolean restarted) {
    rig.start(1);
    rig.create(with(pod("p", 0, "run-for=2s", "exit-code=" + code), "restartPolicy: " + policy));
    rig.pass(60);

    assertThat(rig.status("p").getPhase()).isEqualTo(phase);
    assertThat(rig.container("p").getRestartCount() > 0).isEqualTo(restarted);
  }

  @ParameterizedTest
  @EnumSource(TrafficMode.class)
  void jobPodRunsForItsTimeAndItsTimestampsAgree(TrafficMode traffic) {
    rig.start(1, traffic);
    rig.create(ofJob(pod("p", 0, "run-for=10s")));
    rig.until(() -> rig.status("p").getPhase().equals("Running"));
    Instant running = rig.loop.now();
    Time started = rig.container("p").getState().getRunning().getStartedAt();

    rig.until(() -> rig.container("p").getState().hasTerminated());
    assertThat(Duration.between(running, rig.loop.now()))
        .isCloseTo(Duration.ofSeconds(10), Duration.ofMillis(100));
    rig.pass(2);

    ContainerStateTerminated end = rig.container("p").getState().getTerminated();
    assertThat(rig.status("p").getPhase()).isEqualTo("Succeeded");
    assertThat(end.getStartedAt()).isEqualTo(started);
    assertThat(Times.instant(started)).isBetween(running.minusMillis(1100), running);
    assertThat(end.getFinishedAt().getSeconds()).isEqualTo(started.getSeconds() + 10);
  }

  @ParameterizedTest
  @CsvSource({
    "example.test/app:1, Succeeded",
    "registry.k8s.io/pause:3.10, Running",
    "pause, Running",
    "example.test/pause/app, Succeeded"
  })
  void jobPodExitsByItselfUnlessItsImageIsPause(String image, String phase) {
    rig.start(1);
    Pod.Builder pod = ofJob(pod("p", 0));
    pod.getSpecBuilder().getContainersBuilder(0).setImage(image);
    rig.create(pod);
    rig.pass(60);

    assertThat(rig.status("p").getPhase()).isEqualTo(phase);
  }

  @ParameterizedTest
  @EnumSource(TrafficMode.class)
  void readinessGateHoldsReadyBackUntilItsOwnerSetsIt(TrafficMode traffic) {
    rig.start(1, traffic);
    rig.create(with(pod("p", 0), "readinessGates: [{conditionType: example.test/gate}]"));
    rig.pass(300);
    assertThat(rig.condition("p", "ContainersReady")).isEqualTo("True");
    assertThat(rig.condition("p", "Ready")).isEqualTo("False");

    for (String state : List.of("True", "False")) {
      rig.patch(
          Kinds.POD,
          "p",
          "status: {conditions: [{type: example.test/gate, status: '" + state + "'}]}");
      rig.pass(1);
      assertThat(rig.condition("p", "Ready")).isEqualTo(state);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      start-delay=soon       | "soon"
      start-delay=5          | "5"
      start-delay=           | ""
      start-delay=-5s        | -5s
      start-delay=5s..1s     | ends before it starts
      start-delay=9999999h   | 9999999h
      ready-delay=forever    | "forever"
      exit-code=256          | from 0 to 255
      start-dealy=1m         | start-delay
      start-delay.ap=1m      | no such container
      """)
  void malformedAnnotationGivesOneWarningAndTheDefaultBehaviour(String setting, String cause) {
    for (TrafficMode traffic : TrafficMode.values()) {
      Rig own = new Rig();
      own.start(1, traffic);
      own.create(pod("p", 0, setting));
      own.pass(2);
      assertThat(own.get("p")).matches(Pods::ready);
      own.patch(Kinds.POD, "p", "metadata: {labels: {edited: later}}");
      own.pass(60);

      assertThat(own.events("p"))
          .filteredOn(event -> event.getType().equals("Warning"))
          .singleElement()
          .satisfies(
              event -> {
                assertThat(event.getReason()).isEqualTo("InvalidAnnotation");
                assertThat(event.getCount()).isEqualTo(1);
                assertThat(event.getMessage())
                    .contains("hollowmark.io/" + setting.substring(0, setting.indexOf('=')), cause);
              });
    }
  }

  @Test
  void annotationOverridesTheScenariosRuleWhichOverridesThePools() {
    NodePool pool =
        NodePool.read(
            YamlFile.parse("pool", "{count: 1, pods: [{set: {start-delay: 10s}}]}"),
            NodePool.of(0));
    rig.start(
        rig.config(List.of(pool), FleetOptions.DEFAULT)
            .withBehaviours(
                List.of(
                    BehaviourRule.read(
                        YamlFile.parse(
                            "rule", "{selector: {app: slow}, set: {start-delay: 20s}}")))));
    rig.create(pod("by-pool", 0));
    for (Pod.Builder pod :
        List.of(pod("by-rule", 0), pod("by-itself", 0, "start-delay=40s", "start-delay.app=30s"))) {
      pod.getMetadataBuilder().putLabels("app", "slow");
      rig.create(pod);
    }
    rig.pass(60);

    assertThat(Stream.of("by-pool", "by-rule", "by-itself").map(this::secondsToStart))
        .containsExactly(10L, 20L, 30L);
  }

  @Test
  void rangeOfDurationsIsSpreadOverPods() {
    rig.start(1);
    IntStream.range(0, 20).forEach(i -> rig.create(pod("p-" + i, 0, "start-delay= 10s .. 50s ")));
    rig.pass(60);

    assertThat(rig.names(Kinds.POD).stream().map(this::secondsToStart).distinct())
        .hasSizeGreaterThan(10)
        .allMatch(seconds -> seconds >= 10 && seconds <= 51);
  }

  @Test
  void annotationThatIsSetLaterChangesARunningPod() {
    rig.start(1);
    rig.create(pod("p", 0, "ready-delay=never"));
    rig.pass(600);
    assertThat(rig.condition("p", "Ready")).isEqualTo("False");

    rig.patch(Kinds.POD, "p", "metadata: {annotations: {hollowmark.io/ready-delay: 0s}}");
    rig.pass(1);

    assertThat(rig.condition("p", "Ready")).isEqualTo("True");
  }

  @Test
  void hostPortIsRefusedWhileAnotherPodHoldsIt() {
    rig.start(1);
    for (String name : List.of("first", "second", "third")) {
      Pod.Builder pod = pod(name, 0);
      pod.getSpecBuilder()
          .getContainersBuilder(0)
          .addPortsBuilder()
          .setContainerPort(80)
          .setHostPort(80)
          .setProtocol("TCP");
      rig.create(pod);
      rig.pass(5);
      if (name.equals("second")) {
        rig.delete(Kinds.POD, "first");
        rig.pass(5);
      }
    }

    assertThat(rig.status("second"))
        .extracting(PodStatus::getPhase, PodStatus::getReason)
        .containsExactly("Failed", "NodePorts");
    assertThat(rig.get("third")).matches(Pods::ready);
  }

  @Test
  void podsOfANodeShareAWatchUntilTheLastIsGone() {
    rig.start(1);
    rig.pass(1);
    int idle = rig.server.openWatches();
    rig.create(pod("a", 0));
    rig.create(pod("b", 0));
    rig.pass(5);
    rig.delete(Kinds.POD, "a");
    rig.pass(5);
    assertThat(rig.sent("watch configmaps")).hasSize(1);
    assertThat(rig.server.openWatches()).isEqualTo(idle + 1);

    rig.delete(Kinds.POD, "b");
    rig.pass(5);

    assertThat(rig.server.openWatches()).isEqualTo(idle);
  }

  @Test
  void runningPodIsSilentButForItsTokenRenewal() {
    rig.start(1);
    rig.create(pod("p", 0));
    rig.pass(15);
    rig.server.log().clear();
    rig.pass(3600);

    assertThat(rig.server.log())
        .filteredOn(
            sent ->
                !sent.verb().equals("watch")
                    && !Set.of("leases", "nodes").contains(sent.target().plural()))
        .extracting(Sent::what)
        .containsExactly("create serviceaccounts/token");
  }

  @ParameterizedTest
  @CsvSource({"0s, 0s", "2s, 5s"})
  @Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  void containersThatAlwaysPullAndLackASecretRetryAtAKubeletsPace(String first, String second) {
    String container =
        "{name: %s, image: %1$s, imagePullPolicy: Always, env: [{name: K, valueFrom: {secretKeyRef: {name: late, key: k}}}]}";
    Pod.Builder pod = pod("p", 0, "image-pull.a=" + first, "image-pull.b=" + second);
    pod.getSpecBuilder().clearContainers();
    rig.start(1);
    rig.create(
        with(
            pod,
            "containers: [%s, %s]".formatted(container.formatted("a"), container.formatted("b"))));
    rig.pass(60);

    assertThat(rig.container("p").getState().getWaiting().getReason())
        .isEqualTo("CreateContainerConfigError");
    assertThat(rig.events("p"))
        .filteredOn(event -> event.getReason().equals("Pulling"))
        .hasSize(2)
        .allSatisfy(event -> assertThat(event.getCount()).isBetween(3, 6));

    rig.create(
        Kinds.SECRET,
        "{apiVersion: v1, kind: Secret, metadata: {name: late, namespace: default}, data: {k: dg==}}");
    rig.pass(30);
    assertThat(Pods.ready(rig.get("p"))).isTrue();
  }

  private long secondsToStart(String pod) {
    return rig.container(pod).getState().getRunning().getStartedAt().getSeconds()
        - rig.status(pod).getStartTime().getSeconds();
  }

  private static Pod.Builder ofJob(Pod.Builder pod) {
    pod.getMetadataBuilder()
        .addOwnerReferences(
            (OwnerReference)
                YamlFile.parse("owner", OWNED_BY_JOB).message(OwnerReference.newBuilder()));
    return with(pod, "restartPolicy: Never");
  }
}
