package io.hollowmark.node.kubelet;

import static io.hollowmark.runtime.loop.Future.failedFuture;
import static io.hollowmark.runtime.loop.Future.succeededFuture;

import io.hollowmark.client.ApiClient;
import io.hollowmark.client.ApiException;
import io.hollowmark.client.Call;
import io.hollowmark.k8s.coordination.v1.Lease;
import io.hollowmark.k8s.coordination.v1.LeaseSpec;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.time.Times;
import io.hollowmark.runtime.Backoff;
import io.hollowmark.runtime.loop.Cancellable;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Promise;
import java.time.Duration;
import java.util.Map;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** Renews one node's Lease. While all is well that is one PUT of the last answer, with no read. */
final class NodeLeaseController {
  static final Duration TIMEOUT = Duration.ofSeconds(10);
  private static final String NAMESPACE = "kube-node-lease";
  private static final Duration PERIOD = Duration.ofSeconds(10);
  private static final double JITTER = 0.04;
  private static final int DURATION_SECONDS = 40;
  private static final int ATTEMPTS = 5;
  private static final Backoff BACKOFF =
      new Backoff(Duration.ofMillis(200), Duration.ofSeconds(7), 0);

  /**
   * The result of reading or creating the Lease. There is no Lease while the Node that would own it
   * is missing.
   */
  private record Found(@Nullable Lease lease, boolean created) {}

  private final ApiClient client;
  private final String name;
  private final Map<String, String> commonLabels;
  private final NodeOwnership ownership;
  private final LeaseMetrics leaseMetrics;
  private final RandomGenerator random;
  private @Nullable Lease latest;
  private Cancellable timer = Cancellable.NOTHING;
  private boolean stopped;

  NodeLeaseController(
      ApiClient client, KubeletConfig config, LeaseMetrics leaseMetrics, RandomGenerator random) {
    this.client = client;
    name = config.name();
    commonLabels = config.commonLabels();
    ownership = config.ownership();
    this.leaseMetrics = leaseMetrics;
    this.random = random;
  }

  void start() {
    renew();
  }

  void stop() {
    stopped = true;
    timer.cancel();
  }

  private void renew() {
    (latest == null ? startAfresh() : put(latest, 1).recover(failure -> startAfresh()))
        .onComplete(
            done -> {
              Duration delay = Backoff.jittered(PERIOD, JITTER, random);
              long due = client.loop().nanos() + delay.toNanos();
              after(
                  delay,
                  () -> {
                    leaseMetrics.renewalBegun(client.loop().nanos() - due);
                    renew();
                  });
            });
  }

  private Future<Void> startAfresh() {
    return find(0)
        .compose(
            found -> {
              latest = found.lease();
              return latest == null || found.created() ? succeededFuture() : put(latest, 1);
            });
  }

  /** Without a Lease to build on, each attempt looks for the Node again. */
  private Future<Void> put(@Nullable Lease base, int attempt) {
    if (stopped || attempt > ATTEMPTS) {
      return failedFuture("the Lease was not renewed");
    }
    return (base == null ? blank() : succeededFuture(base))
        .compose(
            lease ->
                client.send(
                    Call.to(Call.Verb.PUT, Kinds.LEASE, NAMESPACE, name)
                        .timeout(TIMEOUT)
                        .body(Kinds.LEASE, renewed(lease)),
                    Kinds.LEASE))
        .compose(
            answer -> {
              latest = answer;
              return succeededFuture();
            },
            failure ->
                ApiException.code(failure) == 409
                    ? find(0).compose(found -> put(found.lease(), attempt + 1))
                    : put(base, attempt + 1));
  }

  /** Reads or creates the Lease, and keeps trying until the server answers. */
  private Future<Found> find(int failures) {
    return client
        .send(Call.to(Call.Verb.GET, Kinds.LEASE, NAMESPACE, name).timeout(TIMEOUT), Kinds.LEASE)
        .compose(
            lease -> succeededFuture(new Found(lease, false)),
            failure -> ApiException.code(failure) == 404 ? create() : failedFuture(failure))
        .recover(
            failure -> {
              int code = ApiException.code(failure);
              if (code != 0 && code != 409 && !ApiException.temporary(failure)) {
                leaseMetrics.warnOnce(
                    "lease", "the Lease of " + name + " cannot be kept: " + failure.getMessage());
              }
              Promise<Found> again = Promise.promise();
              after(BACKOFF.delay(failures), () -> find(failures + 1).onComplete(again::handle));
              return again.future();
            });
  }

  private Future<Found> create() {
    return blank()
        .compose(
            lease ->
                client
                    .send(Call.create(Kinds.LEASE, renewed(lease)).timeout(TIMEOUT), Kinds.LEASE)
                    .map(made -> new Found(made, true)),
            noNode -> succeededFuture(new Found(null, false)));
  }

  private Future<Lease> blank() {
    return client
        .send(Call.to(Call.Verb.GET, Kinds.NODE, "", name).timeout(TIMEOUT), Kinds.NODE)
        .map(ownership::require)
        .map(
            node ->
                Lease.newBuilder()
                    .setMetadata(
                        ObjectMetas.named(NAMESPACE, name).toBuilder()
                            .putAllLabels(commonLabels)
                            .addOwnerReferences(
                                ObjectMetas.ownerReference(Kinds.NODE, node.getMetadata())))
                    .setSpec(
                        LeaseSpec.newBuilder()
                            .setHolderIdentity(name)
                            .setLeaseDurationSeconds(DURATION_SECONDS))
                    .build());
  }

  private Lease renewed(Lease lease) {
    return lease.toBuilder()
        .setSpec(
            lease.getSpec().toBuilder()
                .setRenewTime(Times.micro(ownership.holder().renewTime(client.loop().now()))))
        .build();
  }

  private void after(Duration delay, Runnable task) {
    if (!stopped) {
      timer = client.loop().after(delay, task);
    }
  }
}
