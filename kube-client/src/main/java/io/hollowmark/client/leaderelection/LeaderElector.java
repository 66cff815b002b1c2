package io.hollowmark.client.leaderelection;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.google.common.collect.ImmutableSet;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.ApiException;
import io.hollowmark.client.Call;
import io.hollowmark.k8s.coordination.v1.Lease;
import io.hollowmark.k8s.coordination.v1.LeaseSpec;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.patch.PatchType;
import io.hollowmark.kube.time.Times;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.runtime.loop.Cancellable;
import io.hollowmark.runtime.loop.CannotRun;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Loop;
import io.hollowmark.runtime.loop.Promise;
import java.time.Duration;
import java.util.UUID;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Holds a component's leader Lease in {@code kube-system}, with upstream's timing. It waits for
 * another Hollowmark process to let go, but gives up when an upstream component is alive and holds
 * the Lease. Unlike upstream's leaders it outlasts a server that is away, so that a run can include
 * an outage. Confined to its client's loop.
 */
public final class LeaderElector {
  private static final Logger LOG = LoggerFactory.getLogger(LeaderElector.class);
  private static final String NAMESPACE = "kube-system";
  private static final String OURS = "hollowmark_";
  private static final int DURATION_SECONDS = 15;
  private static final Duration RETRY_PERIOD = Duration.ofSeconds(2);
  private static final Duration RENEW_DEADLINE = Duration.ofSeconds(10);

  private final ApiClient client;
  private final Loop loop;
  private final String name;
  private final String identity;
  private final Promise<Void> acquired = Promise.promise();
  private final Promise<Void> lost = Promise.promise();
  private @Nullable Lease seen;
  private long seenAt;
  private long renewedAt;
  private Cancellable timer = Cancellable.NOTHING;
  private boolean released;

  /** Give it a client that no other work can hold up. */
  public LeaderElector(ApiClient client, String name, RandomGenerator random) {
    identity = OURS + new UUID(random.nextLong(), random.nextLong());
    this.client = client;
    this.loop = client.loop();
    this.name = name;
  }

  /** Succeeds once this process leads. */
  public Future<Void> acquire() {
    attempt();
    return acquired.future();
  }

  /** Fails when another process has taken the Lease. The component must then stop. */
  public Future<Void> lost() {
    return lost.future();
  }

  /** Lets go, so that a successor need not wait. */
  public Future<Void> release() {
    released = true;
    timer.cancel();
    if (!acquired.future().succeeded()) {
      return Future.succeededFuture();
    }
    ArrayNode patch = Json.array();
    patch.addObject().put("op", "test").put("path", "/spec/holderIdentity").put("value", identity);
    patch.addObject().put("op", "replace").put("path", "/spec/holderIdentity").put("value", "");
    return client
        .send(
            Call.to(Call.Verb.PATCH, Kinds.LEASE, NAMESPACE, name)
                .body(PatchType.JSON, patch)
                .timeout(RETRY_PERIOD))
        .otherwiseEmpty()
        .mapEmpty();
  }

  private void attempt() {
    client
        .send(
            Call.to(Call.Verb.GET, Kinds.LEASE, NAMESPACE, name).timeout(RENEW_DEADLINE),
            Kinds.LEASE)
        .compose(
            this::consider,
            failure ->
                ApiException.code(failure) == 404
                    ? client
                        .create(
                            Kinds.LEASE,
                            claimed(
                                Lease.newBuilder()
                                    .setMetadata(ObjectMetas.named(NAMESPACE, name))
                                    .build()))
                        .map(true)
                    : Future.failedFuture(failure))
        .onComplete(
            result -> {
              if (released) {
                return;
              }
              if (result.succeeded() && result.result()) {
                renewedAt = loop.nanos();
                acquired.tryComplete();
              }
              if (result.failed() && fatal(result.cause())) {
                if (!acquired.tryFail(result.cause())) {
                  lost.tryFail(result.cause());
                }
              } else {
                timer = loop.after(RETRY_PERIOD, this::attempt);
              }
            });
  }

  /** A leader tries a refused renewal again: a 401 is what gets it new credentials. */
  private boolean fatal(Throwable failure) {
    if (!ImmutableSet.of(401, 403).contains(ApiException.code(failure))) {
      return failure instanceof CannotRun;
    }
    return !acquired.future().succeeded() || loop.nanos() - renewedAt >= RENEW_DEADLINE.toNanos();
  }

  /**
   * Returns whether we hold the Lease afterwards. Expiry is judged by our clock, never the
   * holder's.
   */
  private Future<Boolean> consider(Lease lease) {
    String holder = lease.getSpec().getHolderIdentity();
    if (released) {
      return Future.succeededFuture(false);
    }
    if (!holder.isEmpty() && !holder.equals(identity)) {
      if (acquired.future().succeeded()) {
        throw new CannotRun("lost the Lease " + NAMESPACE + "/" + name + " to " + holder);
      }
      if (seen == null || !seen.getSpec().equals(lease.getSpec())) {
        if (seen != null && !holder.startsWith(OURS)) {
          throw new CannotRun(
              "the Lease "
                  + NAMESPACE
                  + "/"
                  + name
                  + " is held by "
                  + holder
                  + "; stop that "
                  + name
                  + " first");
        }
        if (seen == null) {
          LOG.info("waiting for the Lease {}/{}, held by {}", NAMESPACE, name, holder);
        }
        seen = lease;
        seenAt = loop.nanos();
      }
      if (Duration.ofNanos(loop.nanos() - seenAt).toSeconds()
          < lease.getSpec().getLeaseDurationSeconds()) {
        return Future.succeededFuture(false);
      }
    }
    return client
        .send(
            Call.to(Call.Verb.PUT, Kinds.LEASE, lease.getMetadata())
                .body(Kinds.LEASE, claimed(lease))
                .timeout(RENEW_DEADLINE))
        .map(true);
  }

  private Lease claimed(Lease lease) {
    LeaseSpec.Builder spec =
        lease.getSpec().toBuilder()
            .setRenewTime(Times.micro(loop.now()))
            .setLeaseDurationSeconds(DURATION_SECONDS);
    if (!spec.getHolderIdentity().equals(identity)) {
      spec.setLeaseTransitions(spec.hasAcquireTime() ? spec.getLeaseTransitions() + 1 : 0)
          .setHolderIdentity(identity)
          .setAcquireTime(spec.getRenewTime());
    }
    return lease.toBuilder().setSpec(spec).build();
  }
}
