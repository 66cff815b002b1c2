package io.hollowmark.scenario.measure;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Lists;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.Query;
import io.hollowmark.client.Retries;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.runtime.loop.CannotRun;
import io.hollowmark.runtime.loop.Future;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/**
 * Looks for signs that an address leads to several API servers. {@code /metrics} then shows only
 * the one that the connection happened to reach.
 */
final class LoadBalancerCheck {
  private static final Query IDENTITIES =
      Query.in("kube-system").withLabels("apiserver.kubernetes.io/identity=kube-apiserver");

  /** A server renews its Lease every 10 seconds, and a dead one's stays for an hour. */
  private static final long LIVE_SECONDS = 60;

  /** Resources whose writes are not refused before the server counts them. */
  private static final Set<String> COUNTED =
      ImmutableSet.of("leases", "nodes/status", "pods", "pods/binding", "pods/status");

  /** For the requests that are under way at a scrape, or lost with a connection. */
  private static final int SLACK = 5;

  private static final double SLACK_SHARE = 0.05;

  private LoadBalancerCheck() {}

  /** Fails if several servers hold an identity Lease. A refused list is no sign. */
  static Future<Void> checkIdentities(ApiClient client) {
    return Retries.patiently(client.loop(), () -> client.list(Kinds.LEASE, IDENTITIES))
        .otherwise(List.of())
        .map(
            leases -> {
              List<Long> renewals =
                  Lists.transform(leases, lease -> lease.getSpec().getRenewTime().getSeconds());
              long newest = renewals.stream().reduce(0L, Math::max);
              long live = renewals.stream().filter(time -> newest - time <= LIVE_SECONDS).count();
              if (live > 1) {
                throw new CannotRun(
                    "the cluster has " + live + " API servers, and it shows only one of them");
              }
              return null;
            });
  }

  /** Throws if the servers counted clearly fewer writes than this process sent. */
  static void checkCounts(List<MetricsScrape> gains, List<RequestStats> sent) {
    long all = 0;
    double uncounted = 0;
    for (String resource : COUNTED) {
      long ours =
          sent.stream()
              .filter(
                  row ->
                      row.resource().equals(resource) && MetricsScrape.WRITES.contains(row.verb()))
              .mapToLong(row -> row.latency().count())
              .sum();
      all += ours;
      uncounted +=
          Math.max(
              0,
              (double) ours
                  - gains.stream()
                      .mapToDouble(gain -> gain.writes().getOrDefault(resource, 0.0))
                      .sum());
    }
    if (uncounted > SLACK + SLACK_SHARE * (double) all) {
      throw new CannotRun(
          String.format(
              Locale.ROOT,
              "it lacks %,.0f of the %,d writes of pods, nodes and Leases that this run sent: a load balancer may hide other servers",
              uncounted,
              all));
    }
  }
}
