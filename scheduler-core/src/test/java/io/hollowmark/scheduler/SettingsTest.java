package io.hollowmark.scheduler;

import static io.hollowmark.scheduler.NodeDraft.node;
import static io.hollowmark.scheduler.PodDraft.pod;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hollowmark.client.ApiException;
import io.hollowmark.client.RateLimit;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.yaml.YamlFile;
import io.hollowmark.scheduler.cycle.ScheduleResult;
import io.hollowmark.scheduler.profile.Profile;
import io.hollowmark.testkit.Outside;
import io.hollowmark.testkit.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SettingsTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      extenders: [{urlPrefix: "https://127.0.0.1"}] | extenders are not supported
      parallelism: 4 | parallelism is not supported
      profile: [] | "profiles"
      percentageOfNodesToScore: 101 | 100
      podInitialBackoffSeconds: 11 | above podMaxBackoffSeconds
      leaderElection: {leaseDuration: 1m} | leaseDuration is not supported
      leaderElection: {resourceName: My Lease} | "My Lease" cannot name a Lease
      profiles: [{schedulerName: GPU_scheduler}] | "GPU_scheduler" cannot name a Lease
      clientConnection: {contentType: application/json} | contentType is not supported
      profiles: [{schedulerName: a}, {schedulerName: a}] | two profiles have the schedulerName a
      profiles: [{schedulerName: a}, {}] | needs a schedulerName
      profiles: [{plugins: {filter: {enabled: [{name: NodePort}]}}}] | "NodePorts"
      profiles: [{plugins: {score: {disabled: [{name: Coscheduling}]}}}] | unknown plugin "Coscheduling"
      profiles: [{plugins: {score: {enabled: [{name: NodePorts}]}}}] | NodePorts does not run at score
      profiles: [{plugins: {postBind: {enabled: [{name: NodePorts}]}}}] | postBind is not supported
      profiles: [{plugins: {bind: {disabled: [{name: "*"}]}}}] | needs a bind plugin
      profiles: [{plugins: {queueSort: {disabled: [{name: "*"}]}}}] | exactly one queueSort
      profiles: [{plugins: {preScore: {disabled: [{name: TaintToleration}]}}}] | disable it at score too
      profiles: [{plugins: {preFilter: {disabled: [{name: NodePorts}]}}}] | disable it at filter too
      profiles: [{pluginConfig: [{name: NodePorts, args: {fast: true}}]}] | fast
      profiles: [{pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: Packed}}}]}] | Packed
      profiles: [{pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: RequestedToCapacityRatio}}}]}] | needs a shape
      profiles: [{pluginConfig: [{name: PodTopologySpread, args: {defaultConstraints: [{maxSkew: 1}]}}]}] | defaultingType: List
      profiles: [{plugins: {multiPoint: {enabled: [{name: NodeResourceTopologyMatch}]}}, pluginConfig: [{name: NodeResourceTopologyMatch, args: {cacheResyncPeriodSeconds: 5}}]}] | cacheResyncPeriodSeconds
      """)
  void whatIsWrongOrUnsupportedIsRefusedByNameAndLine(String line, String words) {
    assertThatThrownBy(() -> Rig.settings(line))
        .isInstanceOf(BadInput.class)
        .hasMessageStartingWith("config.yaml:3")
        .hasMessageContaining(words);
  }

  @Test
  void olderApiVersionIsRefused() {
    assertThatThrownBy(
            () ->
                SchedulerSettings.read(
                    YamlFile.parse(
                        "old.yaml",
                        "{apiVersion: kubescheduler.config.k8s.io/v1beta3, kind: KubeSchedulerConfiguration}")))
        .isInstanceOf(BadInput.class)
        .hasMessageContaining("v1beta3");
  }

  @Test
  void fileThatKubeSchedulerWritesMeansOurDefaults(@TempDir Path folder) {
    Path file = folder.resolve("config.yaml");
    // It writes the file and exits, without a request.
    Program.run(
            Outside.program("kube-scheduler"),
            "--master=https://127.0.0.1:1",
            "--secure-port=0",
            "--write-config-to=" + file)
        .succeeded();
    assertThat(plugins(SchedulerSettings.read(YamlFile.read(file))))
        .isEqualTo(plugins(SchedulerSettings.DEFAULT));
  }

  @Test
  void fileSavedOnWindowsReadsTheSame(@TempDir Path folder) throws IOException {
    Path file =
        Files.writeString(
            folder.resolve("config.yaml"),
            "\uFEFF---\r\napiVersion: kubescheduler.config.k8s.io/v1\r\nkind: KubeSchedulerConfiguration\r\nprofiles:\r\n- schedulerName: batch\r\n");
    assertThat(SchedulerSettings.read(YamlFile.read(file)).lease()).contains("batch");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      {type: LeastAllocated, resources: [{name: cpu}]} | 25 | 75
      {type: MostAllocated, resources: [{name: cpu}]} | 75 | 25
      {type: MostAllocated, resources: [{name: cpu, weight: 3}, {name: memory}]} | 68 | 25
      {type: RequestedToCapacityRatio, resources: [{name: cpu}], requestedToCapacityRatio: {shape: [{utilization: 0, score: 0}, {utilization: 50, score: 10}, {utilization: 100, score: 8}]}} | 90 | 50
      """)
  void scoringStrategyRanksNodes(String strategy, long busy, long idle) {
    Rig rig =
        new Rig(
            Rig.settings(
                "profiles: [{pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: "
                    + strategy
                    + "}}]}]"));
    rig.put(node("busy"), node("idle"))
        .put(pod("old").cpu(2).requesting("memory", "4Gi").on("busy"));
    assertThat(rig.scores("NodeResourcesFit", pod("new").cpu(1).requesting("memory", "4Gi")))
        .isEqualTo(Map.of("busy", busy, "idle", idle));
  }

  @Test
  void weightAtAPointReplacesTheDefault() {
    Rig rig =
        new Rig(
                Rig.settings(
                    "profiles: [{plugins: {score: {enabled: [{name: TaintToleration, weight: 7}]}}}]"))
            .put(node("a"), node("b"));
    assertThat(rig.scores("TaintToleration", pod("p"))).containsEntry("a", 700L);
  }

  @Test
  void eachPodIsServedByTheProfileThatItNames() {
    Rig rig =
        new Rig(
                Rig.settings(
                    """
        profiles:
        - schedulerName: default-scheduler
        - {schedulerName: bold, plugins: {filter: {disabled: [{name: TaintToleration}]}}}
        """))
            .put(node("a").tainted());
    rig.put(
        pod("plain"),
        pod("bold").spec("{schedulerName: bold}"),
        pod("foreign").spec("{schedulerName: other}"));
    assertThat(rig.bound).containsOnlyKeys("bold");
    assertThat(rig.failures).containsOnlyKeys("plain");
  }

  @ParameterizedTest
  @CsvSource({"0, 420", "1, 100", "25, 250", "100, 1000"})
  void percentageLimitsTheNodesThatAreScored(int percentage, int scored) {
    Rig rig =
        new Rig(Rig.settings("percentageOfNodesToScore: " + percentage))
            .put(IntStream.range(0, 1000).mapToObj(i -> node("n" + i)).toArray(NodeDraft[]::new));
    assertThat(((ScheduleResult.Chosen) rig.decide(pod("p").build())).ranking().nodes())
        .hasSize(scored);
  }

  @Test
  void backOffDoublesUpToItsLimit() {
    Rig rig =
        new Rig(Rig.settings("podInitialBackoffSeconds: 2\npodMaxBackoffSeconds: 5"))
            .put(node("a"));
    List<Long> seconds = new ArrayList<>();
    rig.bindings =
        pod -> {
          seconds.add(Duration.ofNanos(rig.loop.nanos()).toSeconds());
          return io.hollowmark.runtime.loop.Future.failedFuture(
              new ApiException(403, "Forbidden", "no"));
        };
    rig.put(pod("p")).loop.advance(Duration.ofSeconds(17));
    assertThat(seconds).containsExactly(0L, 2L, 6L, 11L, 16L);
  }

  @Test
  void leaseIsUpstreamsOnlyForAStandIn() {
    assertThat(SchedulerSettings.DEFAULT.lease()).contains("kube-scheduler");
    assertThat(Rig.settings("profiles: [{schedulerName: batch}]").lease()).contains("batch");
    assertThat(Rig.settings("leaderElection: {leaderElect: false}").lease()).isEmpty();
  }

  @Test
  void statedRateReplacesTheDefault() {
    assertThat(Rig.settings("clientConnection: {qps: 200}").rate(new RateLimit(50, 100)))
        .isEqualTo(new RateLimit(200, 100));
  }

  private static List<String> plugins(SchedulerSettings settings) {
    Profile profile = new Rig(settings).schedulingLoop.profiles().get(0);
    return Stream.of(
            profile.preEnqueue(),
            profile.preFilter(),
            profile.filter(),
            profile.postFilter(),
            profile.score(),
            profile.bind())
        .flatMap(List::stream)
        .map(each -> each.point() + " " + each.name() + " " + each.weight())
        .toList();
  }
}
