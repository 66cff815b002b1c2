package io.hollowmark.controllers.resourcequota;

import static java.util.Comparator.naturalOrder;
import static java.util.Objects.requireNonNull;

import io.hollowmark.client.informer.Informer;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.controllers.garbage.DeletableKinds;
import io.hollowmark.controllers.queue.ControllerClient;
import io.hollowmark.controllers.queue.QueueOptions;
import io.hollowmark.controllers.queue.WorkQueue;
import io.hollowmark.controllers.queue.WorkQueues;
import io.hollowmark.k8s.core.v1.ResourceQuota;
import io.hollowmark.k8s.core.v1.ResourceQuotaStatus;
import io.hollowmark.k8s.quantity.Quantity;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.quota.QuotaUsage;
import io.hollowmark.runtime.loop.Future;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;

/**
 * Copies each quota's limits to its status, and recounts its usage when an object goes or shrinks.
 * Admission adds what new objects use. It watches a kind only once a quota limits it, so a cluster
 * without quotas pays nothing.
 */
public final class ResourceQuotaController {
  /**
   * Upstream's period for a full recount, which gives back what was charged for writes that then
   * failed.
   */
  private static final Duration RESYNC = Duration.ofMinutes(5);

  private final Informer<ResourceQuota> quotas;
  private final Informer.Index<ResourceQuota> byNamespace;
  private final DeletableKinds kinds;
  private final InformerFactory counted;
  private final ControllerClient client;
  private final WorkQueue queue;
  private final Map<Kind<?>, UsageTracker<?>> trackers = new LinkedHashMap<>();

  /**
   * @param kinds asked for after this has chosen whole quotas for the informers
   */
  public ResourceQuotaController(
      InformerFactory informers,
      Supplier<DeletableKinds> kinds,
      WorkQueues queues,
      ControllerClient client) {
    this.client = client;
    quotas = informers.of(Kinds.RESOURCE_QUOTA);
    byNamespace = quotas.index(quota -> quota.getMetadata().getNamespace());
    this.kinds = kinds.get();
    counted = informers.fork(client.api());
    queue = queues.create(QueueOptions.of("resourcequota", 5), this::reconcile);
    // A change of usage alone is admission's, and may be ahead of the object that caused it.
    quotas.listen(
        (before, after) -> {
          if (after == null) {
            queue.cancelDelayed(ObjectMetas.key(requireNonNull(before)));
          } else if (before == null
              || !before.getSpec().equals(after.getSpec())
              || !after.getSpec().getHardMap().equals(after.getStatus().getHardMap())) {
            queue.add(ObjectMetas.key(after));
          }
        });
    this.kinds.listen(kind -> quotas.all().forEach(quota -> queue.add(ObjectMetas.key(quota))));
  }

  private Future<?> reconcile(String key) {
    ResourceQuota quota = quotas.get(key);
    if (quota == null) {
      return Future.succeededFuture();
    }
    List<UsageTracker<?>> needed =
        kinds.all().stream()
            .filter(
                kind ->
                    quota.getSpec().getHardMap().keySet().stream()
                        .anyMatch(name -> QuotaUsage.tracks(kind, name)))
            .<UsageTracker<?>>map(kind -> trackers.computeIfAbsent(kind, this::track))
            .toList();
    return Future.all(needed.stream().map(UsageTracker::synced).toList())
        .compose(
            synced -> {
              Instant now = client.now();
              Map<String, Quantity> used = new TreeMap<>();
              needed.forEach(tracker -> tracker.putUsage(quota, now, used));
              queue.addAfter(key, RESYNC);
              needed.stream()
                  .flatMap(tracker -> tracker.releases(quota.getMetadata().getNamespace()))
                  .filter(time -> !time.isBefore(now))
                  .min(naturalOrder())
                  .ifPresent(time -> queue.addAt(key, time.plusSeconds(1)));
              return client.status(
                  Kinds.RESOURCE_QUOTA,
                  quota,
                  quota.toBuilder()
                      .setStatus(
                          ResourceQuotaStatus.newBuilder()
                              .putAllHard(quota.getSpec().getHardMap())
                              .putAllUsed(used))
                      .build());
            });
  }

  private UsageTracker<?> track(Kind<?> kind) {
    return new UsageTracker<>(
        kind,
        counted,
        namespace ->
            byNamespace.get(namespace).forEach(quota -> queue.add(ObjectMetas.key(quota))));
  }
}
