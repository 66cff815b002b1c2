package io.hollowmark.scheduler;

import static java.util.stream.Collectors.toMap;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.Message;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.yaml.YamlFile;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.simulation.SimulatedLoop;
import io.hollowmark.scheduler.cycle.NodeScores;
import io.hollowmark.scheduler.cycle.ScheduleResult;
import io.hollowmark.scheduler.cycle.SchedulingCycle;
import io.hollowmark.scheduler.dispatch.ApiDispatcher.SchedulingFailure;
import io.hollowmark.scheduler.dispatch.DryRunApiDispatcher;
import io.hollowmark.scheduler.dispatch.SchedulingLoop;
import io.hollowmark.scheduler.plugin.PluginFactory;
import io.hollowmark.scheduler.plugin.PodView;
import io.hollowmark.scheduler.state.AssignedPod;
import io.hollowmark.scheduler.state.CachedNode;
import io.hollowmark.scheduler.state.PendingPod;
import io.hollowmark.scheduler.state.WatchedKind;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * A scheduling loop on a manual clock, and what it has written. Each change is followed by a moment
 * in which to act on it.
 */
final class Rig extends DryRunApiDispatcher {
  /** Enough for an idle scheduler to cut a few back-offs short, and less than any back-off. */
  private static final Duration MOMENT = Duration.ofMillis(100);

  final SimulatedLoop loop = new SimulatedLoop();
  final SchedulingLoop schedulingLoop;

  /** Nodes by pod name, in the order in which the bindings were sent. */
  final Map<String, String> bound = new LinkedHashMap<>();

  final Map<String, SchedulingFailure> failures = new HashMap<>();
  final List<String> failedAttempts = new ArrayList<>();
  final List<String> evicted = new ArrayList<>();

  /** The server's answer to the binding of the named pod. */
  Function<String, Future<Void>> bindings = pod -> Future.succeededFuture();

  Function<String, Future<Void>> evictions = pod -> Future.succeededFuture();

  Rig() {
    this(SchedulerSettings.DEFAULT);
  }

  Rig(SchedulerSettings settings) {
    this(settings, 1, kind -> true);
  }

  Rig(SchedulerSettings settings, long seed, Predicate<Kind<?>> listed) {
    schedulingLoop = settings.schedulingLoop(loop, this, new SplittableRandom(seed));
    schedulingLoop.watched().stream()
        .filter(watched -> listed.test(watched.kind()))
        .forEach(watched -> watched.replace(List.of()));
    schedulingLoop.start();
  }

  /** Reads the lines of a configuration that follow its kind, which is line 2. */
  static SchedulerSettings settings(String yaml, PluginFactory... outside) {
    return SchedulerSettings.read(
        YamlFile.parse(
            "config.yaml",
            "apiVersion: kubescheduler.config.k8s.io/v1\nkind: KubeSchedulerConfiguration\n"
                + yaml),
        List.of(outside));
  }

  @CanIgnoreReturnValue
  Rig put(NodeDraft... nodes) {
    Arrays.stream(nodes)
        .forEach(node -> schedulingLoop.cluster().putNode(CachedNode.trim(node.build())));
    return settle();
  }

  @CanIgnoreReturnValue
  Rig put(PodDraft... pods) {
    Arrays.stream(pods).forEach(pod -> schedulingLoop.putPod(AssignedPod.trim(pod.build())));
    return settle();
  }

  @CanIgnoreReturnValue
  <T extends Message> Rig put(Kind<T> kind, String yaml) {
    return put(kind, YamlFile.parse(kind.name(), yaml).object(kind));
  }

  @CanIgnoreReturnValue
  <T extends Message> Rig put(Kind<T> kind, T object) {
    watched(kind).put(object);
    return settle();
  }

  @SuppressWarnings("unchecked") // It is of that kind.
  <T extends Message> WatchedKind<T> watched(Kind<T> kind) {
    return (WatchedKind<T>)
        schedulingLoop.watched().stream()
            .filter(watched -> watched.kind().equals(kind))
            .findAny()
            .orElseThrow();
  }

  @CanIgnoreReturnValue
  Rig delete(String pod) {
    schedulingLoop.removePod(pod);
    return settle();
  }

  @CanIgnoreReturnValue
  Rig settle() {
    loop.advance(MOMENT);
    return this;
  }

  /** One attempt, of which nothing is kept but the evictions that it starts. */
  ScheduleResult decide(Pod pod) {
    return new SchedulingCycle(schedulingLoop.cluster(), new SplittableRandom(1))
        .decide(schedulingLoop.profiles().get(0), new PendingPod(pod));
  }

  /** One plugin's weighted scores for the pod, by node. */
  Map<String, Long> scores(String plugin, PodDraft pod) {
    NodeScores ranking = ((ScheduleResult.Chosen) decide(pod.build())).ranking();
    return byNode(ranking, ranking.scores().get(plugin));
  }

  static Map<String, Long> byNode(NodeScores ranking, long[] scores) {
    return IntStream.range(0, scores.length)
        .boxed()
        .collect(toMap(i -> ranking.nodes().get(i).name(), i -> scores[i]));
  }

  String message(String pod) {
    return failures.get(pod).message();
  }

  @Override
  public Future<Void> bind(PodView pod, String node) {
    bound.put(pod.name(), node);
    return bindings.apply(pod.name()).onFailure(refused -> bound.remove(pod.name()));
  }

  @Override
  public Future<Void> preempt(String profile, PodView victim, PodView preemptor, String node) {
    return evictions.apply(victim.name()).onSuccess(done -> evicted.add(victim.name()));
  }

  @Override
  public void failed(String profile, PodView pod, SchedulingFailure lastFailure) {
    failedAttempts.add(pod.name());
    updateCondition(pod, lastFailure);
  }

  @Override
  public void updateCondition(PodView pod, SchedulingFailure lastFailure) {
    failures.put(pod.name(), lastFailure);
  }
}
