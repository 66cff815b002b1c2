package io.hollowmark.scheduler;

import static io.hollowmark.scheduler.NodeDraft.node;
import static io.hollowmark.scheduler.PodDraft.pod;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.kube.yaml.Value;
import io.hollowmark.scheduler.dispatch.ApiDispatcher.SchedulingFailure;
import io.hollowmark.scheduler.plugin.Bind;
import io.hollowmark.scheduler.plugin.Change;
import io.hollowmark.scheduler.plugin.ClusterHandle;
import io.hollowmark.scheduler.plugin.Filter;
import io.hollowmark.scheduler.plugin.NodeView;
import io.hollowmark.scheduler.plugin.Observer;
import io.hollowmark.scheduler.plugin.Permit;
import io.hollowmark.scheduler.plugin.Plugin;
import io.hollowmark.scheduler.plugin.PluginFactory;
import io.hollowmark.scheduler.plugin.PodView;
import io.hollowmark.scheduler.plugin.PostFilter;
import io.hollowmark.scheduler.plugin.PreBind;
import io.hollowmark.scheduler.plugin.PreEnqueue;
import io.hollowmark.scheduler.plugin.PreFilter;
import io.hollowmark.scheduler.plugin.QueueSort;
import io.hollowmark.scheduler.plugin.Reserve;
import io.hollowmark.scheduler.plugin.Score;
import io.hollowmark.scheduler.plugin.Verdict;
import io.hollowmark.testkit.Outside;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PluginApiTest {
  private final Probe probe = new Probe();
  private final Rig rig =
      new Rig(
              Rig.settings(
                  """
      profiles:
      - plugins:
          multiPoint: {disabled: [{name: PrioritySort}], enabled: [{name: Probe}]}
          bind: {enabled: [{name: Probe}]}
      """,
                  probe))
          .put(node("a"), node("b"));

  @Test
  void podMeetsThePointsInOrder() {
    rig.put(pod("p"));
    assertThat(probe.calls)
        .containsExactly(
            "PreEnqueue",
            "QueueSort",
            "PreFilter",
            "checkFor",
            "Filter",
            "Filter",
            "preScore",
            "Score",
            "Score",
            "normalize",
            "Reserve",
            "Permit",
            "PreBind",
            "Bind");
    assertThat(rig.bound).containsOnlyKeys("p");
  }

  @ParameterizedTest
  @CsvSource({
    "PreEnqueue,PreEnqueue",
    "QueueSort,QueueSort",
    "PreFilter,PreFilter",
    "checkFor,Filter",
    "Filter,Filter",
    "preScore,Score",
    "Score,Score",
    "normalize,Score",
    "Reserve,Reserve",
    "Permit,Permit",
    "PreBind,PreBind",
    "Bind,Bind"
  })
  void pluginThatThrowsCostsOneAttemptOfOnePod(String method, String point) {
    probe.throwsAt = method;
    rig.put(pod("cursed").cpu(4), pod("other").cpu(4));
    assertThat(rig.bound).containsOnlyKeys("other");
    assertThat(rig.failures.get("cursed"))
        .isEqualTo(
            new SchedulingFailure(
                SchedulingFailure.ERROR,
                "running " + point + " plugin \"Probe\": java.lang.NoClassDefFoundError: boom",
                ""));

    probe.throwsAt = "";
    rig.loop.advance(Duration.ofSeconds(1));
    assertThat(rig.bound).containsOnlyKeys("other", "cursed");
  }

  @Test
  void postFilterThatThrowsIsNamed() {
    probe.throwsAt = "PostFilter";
    assertThat(rig.put(pod("cursed").cpu(5)).message("cursed"))
        .startsWith("running PostFilter plugin \"Probe\"");
  }

  @Test
  void observerThatThrowsStopsNothing() {
    probe.throwsAt = "observe";
    assertThat(rig.put(pod("cursed")).bound).containsOnlyKeys("cursed");
  }

  @Test
  void scoreOutOfRangeIsAFailure() {
    probe.score = 101;
    assertThat(rig.put(pod("p")).message("p"))
        .contains("\"Probe\"", "the score 101 is not between 0 and 100");
  }

  @Test
  void podKeepsItsRoomWhileItWaitsForAPermitAndGivesItBackWhenRefused() {
    CompletableFuture<Verdict> permit = new CompletableFuture<>();
    probe.permits.put("held", permit);
    rig.put(pod("held").cpu(4), pod("second").cpu(4), pod("third").cpu(4));
    assertThat(rig.bound).containsOnlyKeys("second");

    permit.complete(Verdict.unschedulable("no quorum"));
    assertThat(rig.settle().bound).containsOnlyKeys("second", "third");
    assertThat(rig.message("held")).isEqualTo("rejected by plugin Probe: no quorum");
    assertThat(probe.calls).containsOnlyOnce("unreserve");
  }

  @Test
  void permitThatComesInTheLastSecondBindsThePod() {
    CompletableFuture<Verdict> permit = new CompletableFuture<>();
    probe.permits.put("held", permit);
    rig.put(pod("held")).loop.advance(Duration.ofMinutes(15).minusSeconds(1));
    permit.complete(Verdict.PASS);
    assertThat(rig.settle().bound).containsOnlyKeys("held");
  }

  @Test
  void permitThatNeverComesIsARefusal() {
    probe.permits.put("held", new CompletableFuture<>());
    rig.put(pod("held")).loop.advance(Duration.ofMinutes(15));
    assertThat(rig.message("held")).contains("timeout after waiting 15m0s at plugin Probe");
  }

  @Test
  void podDeletedWhileItWaitsForAPermitIsNeverBound() {
    CompletableFuture<Verdict> permit = new CompletableFuture<>();
    probe.permits.put("held", permit);
    rig.put(pod("held")).delete("held");
    permit.complete(Verdict.PASS);
    assertThat(rig.settle().bound).isEmpty();
    assertThat(probe.calls).containsOnlyOnce("unreserve");
  }

  @Test
  void builtInPluginsUseOnlyThePluginApi() throws IOException {
    try (Stream<Path> files =
        Files.list(
            Outside.root()
                .resolve("scheduler-core/src/main/java/io/hollowmark/scheduler/builtin"))) {
      Set<String> packages = new HashSet<>();
      for (Path file : files.toList()) {
        Pattern.compile("io\\.hollowmark\\.scheduler\\.(\\w+)")
            .matcher(Files.readString(file))
            .results()
            .forEach(use -> packages.add(use.group(1)));
      }
      assertThat(packages).containsOnly("builtin", "plugin");
    }
  }

  /** Serves every point, notes each call, and throws in one of them for the pod "cursed". */
  private static final class Probe
      implements PluginFactory,
          PreEnqueue,
          QueueSort,
          PreFilter,
          Filter,
          PostFilter,
          Score,
          Reserve,
          Permit,
          PreBind,
          Bind,
          Observer {
    final List<String> calls = new ArrayList<>();
    final Map<String, CompletableFuture<Verdict>> permits = new HashMap<>();
    String throwsAt = "";
    long score;

    @Override
    public String name() {
      return "Probe";
    }

    @Override
    public Plugin create(Value arguments, ClusterHandle cluster) {
      return this;
    }

    @Override
    public boolean admits(PodView pod) {
      return called("PreEnqueue", pod, true);
    }

    @Override
    public long[] sortKey(PodView pod) {
      return called("QueueSort", pod, new long[0]);
    }

    @Override
    public Verdict preFilter(PodView pod) {
      return called("PreFilter", pod, Verdict.PASS);
    }

    @Override
    public Optional<Check> checkFor(PodView pod) {
      return called("checkFor", pod, Optional.of(node -> called("Filter", pod, Verdict.PASS)));
    }

    @Override
    public Remedy postFilter(PodView pod, Rejections rejections) {
      return called("PostFilter", pod, new NoRemedy("", false));
    }

    @Override
    public Optional<Scorer> preScore(PodView pod, List<NodeView> feasible) {
      return called(
          "preScore",
          pod,
          Optional.of(
              new Scorer() {
                @Override
                public long score(NodeView node) {
                  return called("Score", pod, score);
                }

                @Override
                public void normalize(long[] scores) {
                  note("normalize", pod);
                }
              }));
    }

    @Override
    public Verdict reserve(PodView pod, String node) {
      return called("Reserve", pod, Verdict.PASS);
    }

    @Override
    public void unreserve(PodView pod, String node) {
      note("unreserve", pod);
    }

    @Override
    public CompletionStage<Verdict> permit(PodView pod, String node) {
      return called("Permit", pod, permits.getOrDefault(pod.name(), completedFuture(Verdict.PASS)));
    }

    @Override
    public CompletionStage<Void> preBind(PodView pod, String node) {
      return called("PreBind", pod, completedFuture(null));
    }

    @Override
    public Optional<CompletionStage<Void>> bind(PodView pod, String node) {
      return called("Bind", pod, Optional.empty());
    }

    @Override
    public void observe(Change change) {
      if (throwsAt.equals("observe")) {
        throw new IllegalStateException("boom");
      }
    }

    private <T> T called(String method, PodView pod, T answer) {
      note(method, pod);
      return answer;
    }

    private void note(String method, PodView pod) {
      calls.add(method);
      if (method.equals(throwsAt) && pod.name().equals("cursed")) {
        throw new NoClassDefFoundError("boom");
      }
    }
  }
}
