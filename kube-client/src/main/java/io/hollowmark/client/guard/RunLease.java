package io.hollowmark.client.guard;

import static io.hollowmark.runtime.loop.Future.failedFuture;
import static io.hollowmark.runtime.loop.Future.succeededFuture;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.ApiException;
import io.hollowmark.client.Retries;
import io.hollowmark.k8s.coordination.v1.Lease;
import io.hollowmark.kube.object.HollowLabels;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.time.Times;
import io.hollowmark.runtime.HolderIdentity;
import io.hollowmark.runtime.loop.Cancellable;
import io.hollowmark.runtime.loop.CannotRun;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Promise;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Function;

/**
 * Keeps a cluster to one run at a time. Two would share its nodes, its controllers and its server's
 * counters, and neither's figures would be right. Confined to its client's loop.
 */
public final class RunLease {
  private static final String NAMESPACE = "kube-system";
  private static final String NAME = "hollowmark-run";
  private static final Duration PERIOD = Duration.ofSeconds(10);

  private final ApiClient client;
  private final String runId;
  private final HolderIdentity holder;
  private final Promise<Void> lost = Promise.promise();
  private Cancellable timer = Cancellable.NOTHING;

  public RunLease(ApiClient client, String runId, HolderIdentity holder) {
    this.holder = holder;
    this.client = client;
    this.runId = runId;
  }

  /** The id of the run that has the Lease, alive or not. */
  public static Future<Optional<String>> run(ApiClient client) {
    return find(client).map(found -> found.map(RunLease::runOf));
  }

  /** The id of the run that died with the Lease. */
  public static Future<Optional<String>> deadRun(ApiClient client) {
    return find(client)
        .compose(
            found ->
                found.isEmpty()
                    ? succeededFuture(Optional.empty())
                    : LeaseHolders.ofLease(client, found.get())
                        .map(live -> found.filter(lease -> !live).map(RunLease::runOf)));
  }

  /**
   * Fails with {@link CannotRun} while another run lives.
   *
   * @param afterDeath is given the id of a run that died with the Lease, and may refuse to go on
   */
  public Future<Void> acquire(Function<String, Future<Void>> afterDeath) {
    return find(client)
        .compose(
            found ->
                found.isEmpty()
                    ? write(
                        Lease.newBuilder().setMetadata(ObjectMetas.named(NAMESPACE, NAME)).build())
                    : LeaseHolders.ofLease(client, found.get())
                        .compose(
                            live ->
                                live
                                    ? failedFuture(taken(found.get()))
                                    : afterDeath.apply(runOf(found.get())))
                        .compose(free -> write(found.get())))
        .compose(
            written -> {
              timer = client.loop().every(PERIOD, this::renew);
              return succeededFuture();
            },
            failure ->
                ApiException.code(failure) == 409 || ApiException.code(failure) == 404
                    ? acquireUnlessOurs(afterDeath)
                    : failedFuture(failure));
  }

  /** Fails when the run no longer has the cluster to itself. */
  public Future<Void> lost() {
    return lost.future();
  }

  /** Does nothing to a Lease that another run has. */
  public Future<Void> release() {
    timer.cancel();
    return find(client)
        .compose(
            found ->
                found.filter(this::ours).isEmpty()
                    ? succeededFuture()
                    : Retries.patiently(
                            client.loop(),
                            () -> client.delete(Kinds.LEASE, found.get().getMetadata()))
                        .recover(ApiException.ignoring(404, 409)));
  }

  /** A write whose answer was lost conflicts with its own repetition. */
  private Future<Void> acquireUnlessOurs(Function<String, Future<Void>> afterDeath) {
    return find(client)
        .compose(
            found -> {
              if (found.filter(this::ours).isEmpty()) {
                return client
                    .loop()
                    .sleep(Duration.ofSeconds(1))
                    .compose(due -> acquire(afterDeath));
              }
              timer = client.loop().every(PERIOD, this::renew);
              return succeededFuture();
            });
  }

  private void renew() {
    find(client)
        .onSuccess(
            found ->
                found
                    .filter(this::ours)
                    .ifPresentOrElse(
                        this::write,
                        () ->
                            lost.tryFail(
                                new CannotRun(
                                    "its Lease " + NAMESPACE + "/" + NAME + " was taken away"))));
  }

  @CanIgnoreReturnValue
  private Future<Lease> write(Lease old) {
    Lease.Builder lease = old.toBuilder();
    lease.getMetadataBuilder().putLabels(HollowLabels.RUN, runId);
    lease
        .getSpecBuilder()
        .setHolderIdentity(holder.id())
        .setRenewTime(Times.micro(holder.renewTime(client.loop().now())));
    return Retries.patiently(
        client.loop(),
        () ->
            old.getMetadata().getUid().isEmpty()
                ? client.create(Kinds.LEASE, lease.build())
                : client.update(Kinds.LEASE, lease.build()));
  }

  private boolean ours(Lease lease) {
    return lease.getSpec().getHolderIdentity().equals(holder.id());
  }

  private static CannotRun taken(Lease lease) {
    return new CannotRun(
        "the run "
            + runOf(lease)
            + " of "
            + new HolderIdentity(lease.getSpec().getHolderIdentity()).describe()
            + " is using this cluster, and two runs would spoil each other's results: wait for it, or stop it");
  }

  private static String runOf(Lease lease) {
    return lease.getMetadata().getLabelsOrDefault(HollowLabels.RUN, "");
  }

  private static Future<Optional<Lease>> find(ApiClient client) {
    return Retries.patiently(client.loop(), () -> client.get(Kinds.LEASE, NAMESPACE, NAME))
        .compose(
            lease -> succeededFuture(Optional.of(lease)),
            failure ->
                ApiException.code(failure) == 404
                    ? succeededFuture(Optional.empty())
                    : failedFuture(failure));
  }
}
