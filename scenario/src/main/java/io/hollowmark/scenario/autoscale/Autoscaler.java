package io.hollowmark.scenario.autoscale;

import static io.hollowmark.runtime.loop.Future.succeededFuture;
import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Iterables;
import com.google.common.collect.LinkedHashMultiset;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import com.google.common.collect.Multiset;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.Query;
import io.hollowmark.client.Retries;
import io.hollowmark.client.event.EventRecorder;
import io.hollowmark.cluster.ClusterLayout;
import io.hollowmark.explain.workload.Ref;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.node.Fleet;
import io.hollowmark.runtime.RandomStreams;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.scenario.measure.PodCounts;
import io.hollowmark.scenario.measure.PodTracker;
import java.time.Duration;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.random.RandomGenerator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Grows and shrinks the pools that have bounds, and writes the cluster autoscaler's Events.
 * Confined to its clients' loop.
 */
public final class Autoscaler {
  private static final Logger LOG = LoggerFactory.getLogger(Autoscaler.class);

  private final Map<String, ClusterLayout.Autoscaling> pools;
  private final Fleet fleet;
  private final ApiClient client;
  private final List<ApiClient> partitions;
  private final PodTracker tracker;
  private final String runLabel;
  private final RandomGenerator random;
  private final EventRecorder events;
  private final Multiset<String> coming = LinkedHashMultiset.create();
  private final Map<String, Long> idleSince = new LinkedHashMap<>();
  private boolean stopped;

  /**
   * @param runLabel selects the pods that it acts for
   */
  public Autoscaler(
      Map<String, ClusterLayout.Autoscaling> pools,
      Fleet fleet,
      ApiClient client,
      List<ApiClient> partitions,
      PodTracker tracker,
      String runLabel,
      long seed) {
    this.pools = pools;
    this.fleet = fleet;
    this.client = client;
    this.partitions = partitions;
    this.tracker = tracker;
    this.runLabel = runLabel;
    random = RandomStreams.of(seed);
    events = new EventRecorder(client, "cluster-autoscaler", "");
  }

  public void start() {
    pools.values().stream()
        .map(ClusterLayout.Autoscaling::scanInterval)
        .min(Comparator.naturalOrder())
        .ifPresent(this::scanEvery);
  }

  public void stop() {
    stopped = true;
    events.stop();
  }

  private void scanEvery(Duration interval) {
    client
        .loop()
        .after(
            interval,
            () -> {
              if (!stopped) {
                scan()
                    .onFailure(failure -> LOG.debug("scan failed: {}", failure.getMessage()))
                    .onComplete(done -> scanEvery(interval));
              }
            });
  }

  /**
   * Each pool in turn takes the pods that it can help. Only a pod that none can help is told so.
   */
  private Future<?> scan() {
    Future<Map<Pod, List<String>>> unhelped =
        (tracker.all().in(PodCounts.Stage.UNSCHEDULABLE) == 0
                ? succeededFuture(List.<Pod>of())
                : pods(Query.ALL.withLabels(runLabel).withFields("spec.nodeName=")))
            .map(
                unbound ->
                    Maps.toMap(
                        Iterables.filter(unbound, Autoscaler::awaitsRoom), pod -> List.of()));
    for (Map.Entry<String, ClusterLayout.Autoscaling> pool : pools.entrySet()) {
      unhelped =
          unhelped.compose(
              pending ->
                  pending.isEmpty()
                      ? shrink(pool.getKey(), pool.getValue()).map(pending)
                      : grow(pool.getKey(), pool.getValue(), pending));
    }
    return unhelped.onSuccess(
        pending ->
            pending.forEach(
                (pod, reasons) ->
                    tell(
                        pod,
                        "NotTriggerScaleUp",
                        "pod didn't trigger scale-up (it wouldn't fit if a new node is added): "
                            + String.join(", ", reasons))));
  }

  private Future<Map<Pod, List<String>>> grow(
      String pool, ClusterLayout.Autoscaling bounds, Map<Pod, List<String>> pending) {
    List<String> names = fleet.names(pool);
    if (names.isEmpty()) {
      return succeededFuture(pending);
    }
    String sample = names.get(random.nextInt(names.size()));
    return client
        .get(Kinds.NODE, "", sample)
        .compose(
            node ->
                podsOn(sample)
                    .map(
                        held -> {
                          int size = fleet.names(pool).size() + coming.count(pool);
                          ScaleUp plan =
                              ScaleUp.plan(
                                  List.copyOf(pending.keySet()),
                                  node,
                                  held,
                                  coming.count(pool),
                                  Math.max(0, bounds.max() - size));
                          plan.helped()
                              .forEach(
                                  pod ->
                                      tell(
                                          pod,
                                          "TriggeredScaleUp",
                                          "pod triggered scale-up: [{"
                                              + pool
                                              + " "
                                              + size
                                              + "->"
                                              + (size + plan.nodes())
                                              + " (max: "
                                              + bounds.max()
                                              + ")}]"));
                          order(pool, plan.nodes(), bounds.provisioningDelay());
                          return plan.refused();
                        }));
  }

  private void order(String pool, int count, Duration delay) {
    if (count == 0) {
      return;
    }
    coming.add(pool, count);
    client
        .loop()
        .after(
            delay,
            () -> {
              if (!stopped) {
                // They count as coming until the scheduler has had time to use them.
                new NodeProvisioner(fleet, client, partitions)
                    .of(pool, count)
                    .onFailure(
                        failure ->
                            LOG.warn("cannot grow the pool {}: {}", pool, failure.getMessage()))
                    .onComplete(
                        added ->
                            client
                                .loop()
                                .after(Duration.ofSeconds(2), () -> coming.remove(pool, count)));
              }
            });
  }

  /**
   * Removes the newest node that has been idle for long enough, once the server confirms that it
   * is.
   */
  private Future<Void> shrink(String pool, ClusterLayout.Autoscaling bounds) {
    List<String> names = fleet.names(pool);
    long now = client.loop().nanos();
    names.forEach(
        name ->
            idleSince.compute(
                name,
                (unused, since) ->
                    tracker.keepsBusy(name) ? null : requireNonNullElse(since, now)));
    Optional<String> idle =
        Lists.reverse(names).stream()
            .filter(
                name ->
                    names.size() > bounds.min()
                        && idleSince.containsKey(name)
                        && now - idleSince.getOrDefault(name, now) >= bounds.idleTime().toNanos())
            .findFirst();
    return idle.isEmpty()
        ? succeededFuture()
        : podsOn(idle.get())
            .map(
                held -> {
                  idleSince.remove(idle.get());
                  if (!stopped
                      && held.stream()
                          .allMatch(
                              pod -> Pods.finished(pod) || Ref.ownerOf(pod).is(Kinds.DAEMON_SET))) {
                    fleet.remove(List.of(idle.get()));
                  }
                  return null;
                });
  }

  private Future<List<Pod>> podsOn(String node) {
    return pods(Query.ALL.withFields("spec.nodeName=" + node));
  }

  private Future<List<Pod>> pods(Query query) {
    return Retries.listOnEach(partitions, Kinds.POD, query);
  }

  private void tell(Pod pod, String reason, String message) {
    events.record(
        EventRecorder.reference(Kinds.POD, pod.getMetadata()),
        EventRecorder.NORMAL,
        reason,
        message);
  }

  private static boolean awaitsRoom(Pod pod) {
    return !Ref.ownerOf(pod).is(Kinds.DAEMON_SET)
        && !Pods.terminating(pod)
        && pod.getStatus().getNominatedNodeName().isEmpty()
        && Pods.condition(pod, "PodScheduled")
            .filter(refused -> refused.getReason().equals("Unschedulable"))
            .isPresent();
  }
}
