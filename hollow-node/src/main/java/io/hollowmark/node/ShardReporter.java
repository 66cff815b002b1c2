package io.hollowmark.node;

import static io.hollowmark.runtime.loop.Future.failedFuture;

import io.hollowmark.client.ApiClient;
import io.hollowmark.client.ApiException;
import io.hollowmark.k8s.core.v1.ConfigMap;
import io.hollowmark.kube.object.HollowLabels;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.node.kubelet.LeaseMetrics;
import io.hollowmark.runtime.HolderIdentity;
import io.hollowmark.runtime.loop.Cancellable;
import java.time.Duration;
import java.time.Instant;
import java.util.function.IntSupplier;
import org.HdrHistogram.Histogram;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes a shard's report every ten seconds. Confined to its client's loop. */
final class ShardReporter {
  private static final Logger LOG = LoggerFactory.getLogger(ShardReporter.class);

  private final ApiClient client;
  private final HolderIdentity holder;
  private final Shard shard;
  private final IntSupplier nodes;
  private final LeaseMetrics leaseMetrics;
  private final Instant started;
  private Cancellable timer = Cancellable.NOTHING;
  private boolean warned;

  ShardReporter(
      ApiClient client,
      HolderIdentity holder,
      Shard shard,
      IntSupplier nodes,
      LeaseMetrics leaseMetrics) {
    this.holder = holder;
    this.client = client;
    this.shard = shard;
    this.nodes = nodes;
    this.leaseMetrics = leaseMetrics;
    started = client.loop().now();
  }

  void start() {
    timer = client.loop().every(ShardReport.PERIOD, this::write);
    write();
  }

  void stop() {
    timer.cancel();
  }

  private void write() {
    Histogram lag = leaseMetrics.takeLag();
    ConfigMap report =
        ObjectMetas.edit(
            new ShardReport(
                    shard,
                    nodes.getAsInt(),
                    started,
                    client.loop().now(),
                    Duration.ofMillis(lag.getValueAtPercentile(99)),
                    Duration.ofMillis(lag.getMaxValue()),
                    leaseMetrics.lateLeases())
                .toConfigMap(),
            meta -> meta.putLabels(HollowLabels.HOLDER, holder.id()));
    client
        .update(Kinds.CONFIG_MAP, report)
        .recover(
            failure ->
                ApiException.code(failure) == 404
                    ? client.create(Kinds.CONFIG_MAP, report)
                    : failedFuture(failure))
        .onFailure(
            failure -> {
              if (!warned && !ApiException.temporary(failure)) {
                warned = true;
                LOG.warn(
                    "cannot write this shard's report, which run --external-nodes needs: {}",
                    failure.getMessage());
              }
            });
  }
}
