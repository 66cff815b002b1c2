package io.hollowmark.client.guard;

import static io.hollowmark.runtime.loop.Future.succeededFuture;

import com.google.common.collect.ImmutableMap;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.Query;
import io.hollowmark.client.Retries;
import io.hollowmark.k8s.coordination.v1.Lease;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.kube.object.HollowLabels;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.time.Times;
import io.hollowmark.runtime.HolderIdentity;
import io.hollowmark.runtime.loop.Future;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds out which Leases a live process holds. One whose process ran on this machine is decided at
 * once. Any other is watched until it is renewed or has been silent for too long, by our clock and
 * never the holder's. Confined to its client's loop.
 */
public final class LeaseHolders {
  private static final Logger LOG = LoggerFactory.getLogger(LeaseHolders.class);

  /** Two renewals and a late one; yet a node that restarts is back within its grace period. */
  private static final Duration SILENCE = Duration.ofSeconds(25);

  private static final Duration POLL = Duration.ofSeconds(2);

  private final ApiClient client;
  private final Query leases;
  private final Map<String, HolderIdentity> undecided;
  private final boolean oneSuffices;
  private final Map<String, HolderIdentity> live = new LinkedHashMap<>();
  private final Set<HolderIdentity> renewing = new LinkedHashSet<>();
  private @Nullable Map<String, Instant> first;
  private long firstSeenAt;
  private int polls;

  private LeaseHolders(
      ApiClient client, Query leases, Map<String, HolderIdentity> held, boolean oneSuffices) {
    this.client = client;
    this.leases = leases;
    this.undecided = new LinkedHashMap<>(held);
    this.oneSuffices = oneSuffices;
  }

  /** The nodes that a live process runs, by name. */
  public static Future<Map<String, HolderIdentity>> ofNodes(
      ApiClient client, Collection<Node> nodes) {
    return ofNodes(client, nodes, false);
  }

  /** Like {@link #ofNodes}, but it ends with the first that it finds. */
  public static Future<Map<String, HolderIdentity>> ofAnyNode(
      ApiClient client, Collection<Node> nodes) {
    return ofNodes(client, nodes, true);
  }

  static Future<Boolean> ofLease(ApiClient client, Lease lease) {
    String name = lease.getMetadata().getName();
    return new LeaseHolders(
            client,
            Query.named(lease.getMetadata().getNamespace(), name),
            ImmutableMap.of(name, new HolderIdentity(lease.getSpec().getHolderIdentity())),
            true)
        .poll()
        .map(live -> !live.isEmpty());
  }

  public static HolderIdentity holderOf(Node node) {
    return new HolderIdentity(node.getMetadata().getLabelsOrDefault(HollowLabels.HOLDER, ""));
  }

  private static Future<Map<String, HolderIdentity>> ofNodes(
      ApiClient client, Collection<Node> nodes, boolean oneSuffices) {
    Map<String, HolderIdentity> held = new LinkedHashMap<>();
    nodes.forEach(node -> held.put(node.getMetadata().getName(), holderOf(node)));
    return new LeaseHolders(client, Query.in("kube-node-lease"), held, oneSuffices).poll();
  }

  private Future<Map<String, HolderIdentity>> poll() {
    if (undecided.isEmpty()) {
      return succeededFuture(live);
    }
    long asked = client.loop().nanos();
    return Retries.patiently(client.loop(), () -> client.list(Kinds.LEASE, leases))
        .compose(
            listed -> {
              Map<String, Instant> renewed = new LinkedHashMap<>();
              listed.forEach(
                  lease ->
                      renewed.put(
                          lease.getMetadata().getName(),
                          Times.instant(lease.getSpec().getRenewTime())));
              if (first == null) {
                first = renewed;
                firstSeenAt = client.loop().nanos();
              }
              decide(first, renewed);
              if (undecided.isEmpty()
                  || (oneSuffices && !live.isEmpty())
                  || asked - firstSeenAt >= SILENCE.toNanos()) {
                return succeededFuture(live);
              }
              if (++polls == 2) {
                LOG.info(
                    "waiting up to {} s to see whether another process renews the Lease {}",
                    SILENCE.toSeconds(),
                    undecided.keySet().iterator().next());
              }
              return client.loop().sleep(POLL).compose(due -> poll());
            });
  }

  private void decide(Map<String, Instant> before, Map<String, Instant> now) {
    Map<HolderIdentity, HolderIdentity.State> states = new LinkedHashMap<>();
    undecided.forEach(
        (name, holder) -> {
          HolderIdentity.State state = states.computeIfAbsent(holder, HolderIdentity::state);
          boolean renewed = now.containsKey(name) && !now.get(name).equals(before.get(name));
          // A process that was just told to stop gets one poll in which to do so.
          if (renewed || (state == HolderIdentity.State.RUNNING && polls > 0)) {
            live.put(name, holder);
            if (!holder.id().isEmpty() && state != HolderIdentity.State.ENDED) {
              renewing.add(holder);
            }
          }
        });
    // A process also holds the nodes that it has silenced on purpose.
    undecided.forEach(
        (name, holder) -> {
          if (renewing.contains(holder)) {
            live.put(name, holder);
          }
        });
    undecided.keySet().removeAll(live.keySet());
    undecided
        .entrySet()
        .removeIf(
            held -> {
              HolderIdentity holder = held.getValue();
              Instant time = now.get(held.getKey());
              return states.get(holder) == HolderIdentity.State.ENDED
                  ? time == null || time.equals(holder.renewTime(time))
                  : time == null && holder.id().isEmpty();
            });
  }
}
