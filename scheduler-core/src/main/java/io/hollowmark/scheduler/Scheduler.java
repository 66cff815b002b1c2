package io.hollowmark.scheduler;

import static java.util.Objects.requireNonNull;

import io.hollowmark.k8s.core.v1.Binding;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.ObjectReference;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.cache.Caches;
import io.hollowmark.kube.client.ApiClient;
import io.hollowmark.kube.client.Call;
import io.hollowmark.kube.client.Call.Verb;
import io.hollowmark.kube.client.Engine;
import io.hollowmark.kube.client.Query;
import io.hollowmark.kube.guard.LeaderLease;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Metas;
import io.hollowmark.kube.time.Cancellable;
import io.hollowmark.scheduler.builtin.DefaultPlugins;
import io.hollowmark.scheduler.plugin.Filter;
import io.hollowmark.scheduler.plugin.Plugin;
import io.hollowmark.scheduler.plugin.PreFilter;
import io.hollowmark.scheduler.plugin.Score;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Watches pods and nodes, and binds each waiting pod to the best node that its plugins allow. */
public final class Scheduler implements AutoCloseable {
  private static final Duration RETRY_PERIOD = Duration.ofSeconds(1);

  private final ApiClient client;
  private final Caches caches;
  private final LeaderLease lease;
  private final List<Plugin> plugins = DefaultPlugins.create();
  private final Map<String, NodeLedger> ledgers = new HashMap<>();
  private final Map<String, Pod> waiting = new LinkedHashMap<>();
  private final Map<String, NodeLedger> assumed = new HashMap<>();
  private Cancellable retries = Cancellable.NOTHING;

  private Scheduler(ApiClient unlimited, SchedulerConfig config) {
    client = unlimited.limitedTo(config.rate());
    caches = new Caches(client, new SplittableRandom(config.seed()));
    lease = new LeaderLease(unlimited, "kube-scheduler");
  }

  /** Blocks until it leads and has seen the cluster. */
  public static Scheduler start(Engine engine, SchedulerConfig config) {
    Scheduler scheduler = new Scheduler(engine.client(config.access(), "hollow-scheduler"), config);
    scheduler
        .client
        .loop()
        .await(() -> scheduler.lease.acquire().compose(leading -> scheduler.watch()));
    return scheduler;
  }

  /** Fails when the scheduler can no longer work. */
  public Future<Void> failed() {
    return lease.lost();
  }

  @Override
  public void close() {
    client
        .loop()
        .await(
            () -> {
              caches.stop();
              retries.cancel();
              return lease.release();
            });
    client.loop().run(client.transport()::close);
  }

  private Future<Void> watch() {
    caches
        .of(Kinds.NODE)
        .listen(
            (before, after) ->
                ledger(requireNonNull(after == null ? before : after).getMetadata().getName())
                    .set(after == null ? Node.getDefaultInstance() : after));
    caches
        .add(
            Kinds.POD,
            Query.ALL.withFields("status.phase!=Succeeded,status.phase!=Failed"),
            Caches::withoutManagedFields)
        .listen(this::podChanged);
    return caches
        .start()
        .onSuccess(
            synced ->
                retries =
                    client
                        .loop()
                        .every(
                            RETRY_PERIOD,
                            () -> List.copyOf(waiting.values()).forEach(this::attempt)));
  }

  private void podChanged(@Nullable Pod before, @Nullable Pod after) {
    Pod pod = requireNonNull(after == null ? before : after);
    String uid = pod.getMetadata().getUid();
    if (after == null || !pod.getSpec().getNodeName().isEmpty()) {
      waiting.remove(uid);
      Optional.ofNullable(assumed.remove(uid)).ifPresent(ledger -> ledger.remove(pod));
      if (after == null) {
        ledger(pod.getSpec().getNodeName()).remove(pod);
      } else {
        ledger(pod.getSpec().getNodeName()).add(pod);
      }
    } else if (!assumed.containsKey(uid)
        && pod.getSpec().getSchedulerName().equals("default-scheduler")) {
      waiting.put(uid, pod);
      if (retries != Cancellable.NOTHING) {
        attempt(pod);
      }
    }
  }

  private void attempt(Pod pod) {
    Collection<NodeLedger> candidates =
        each(PreFilter.class)
            .flatMap(plugin -> plugin.candidates(pod).stream())
            .findFirst()
            .<Collection<NodeLedger>>map(names -> names.stream().map(this::ledger).toList())
            .orElse(ledgers.values());
    candidates.stream()
        .filter(node -> each(Filter.class).allMatch(filter -> filter.reject(pod, node).isEmpty()))
        .max(
            Comparator.comparingLong(
                node -> each(Score.class).mapToLong(score -> score.score(pod, node)).sum()))
        .ifPresent(node -> bind(pod, node));
  }

  private void bind(Pod pod, NodeLedger node) {
    ObjectMeta metadata = pod.getMetadata();
    waiting.remove(metadata.getUid());
    assumed.put(metadata.getUid(), node);
    node.add(pod);
    Binding binding =
        Binding.newBuilder()
            .setMetadata(
                Metas.named(metadata.getNamespace(), metadata.getName()).toBuilder()
                    .setUid(metadata.getUid()))
            .setTarget(
                ObjectReference.newBuilder()
                    .setKind("Node")
                    .setName(node.node().getMetadata().getName()))
            .build();
    client
        .send(
            Call.to(Verb.POST, Kinds.POD, metadata)
                .subresource("binding")
                .body(Kinds.BINDING, binding))
        .onFailure(
            failure -> {
              if (assumed.remove(metadata.getUid()) != null) {
                node.remove(pod);
                waiting.put(metadata.getUid(), pod);
              }
            });
  }

  private NodeLedger ledger(String node) {
    return ledgers.computeIfAbsent(node, name -> new NodeLedger());
  }

  private <P extends Plugin> Stream<P> each(Class<P> point) {
    return plugins.stream().filter(point::isInstance).map(point::cast);
  }
}
