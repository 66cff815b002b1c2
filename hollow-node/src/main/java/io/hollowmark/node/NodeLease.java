package io.hollowmark.node;

import io.hollowmark.k8s.coordination.v1.Lease;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.client.ApiClient;
import io.hollowmark.kube.client.ApiException;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Metas;
import io.hollowmark.kube.time.Backoff;
import io.hollowmark.kube.time.Times;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** Renews one node's Lease every ten seconds, and makes it again if it is gone. */
final class NodeLease {
  static final java.util.concurrent.atomic.LongAdder LATE =
      new java.util.concurrent.atomic.LongAdder();
  private long last;
  private static final String NAMESPACE = "kube-node-lease";
  private static final Duration PERIOD = Duration.ofSeconds(10);

  private final ApiClient client;
  private final ObjectMeta node;
  private final RandomGenerator random;
  private @Nullable Lease latest;
  private boolean stopped;

  NodeLease(ApiClient client, ObjectMeta node, RandomGenerator random) {
    this.client = client;
    this.node = node;
    this.random = random;
  }

  void renew() {
    if (last != 0 && client.loop().nanos() - last > 15_000_000_000L) {
      LATE.increment();
    }
    last = client.loop().nanos();
    if (stopped) {
      return;
    }
    (latest == null ? findOrCreate() : Future.succeededFuture(latest))
        .compose(lease -> client.update(Kinds.LEASE, renewed(lease.toBuilder())))
        .onComplete(
            result -> {
              latest = result.result();
              client.loop().after(Backoff.jittered(PERIOD, 0.04, random), this::renew);
            });
  }

  void stop() {
    stopped = true;
  }

  private Future<Lease> findOrCreate() {
    return client
        .get(Kinds.LEASE, NAMESPACE, node.getName())
        .recover(
            failure ->
                ApiException.code(failure) != 404
                    ? Future.failedFuture(failure)
                    : client.create(
                        Kinds.LEASE,
                        renewed(
                            Lease.newBuilder()
                                .setMetadata(
                                    Metas.named(NAMESPACE, node.getName()).toBuilder()
                                        .addOwnerReferences(
                                            Metas.ownerReference(Kinds.NODE, node))))));
  }

  private Lease renewed(Lease.Builder lease) {
    lease
        .getSpecBuilder()
        .setHolderIdentity(node.getName())
        .setLeaseDurationSeconds(40)
        .setRenewTime(Times.micro(client.loop().now()));
    return lease.build();
  }
}
