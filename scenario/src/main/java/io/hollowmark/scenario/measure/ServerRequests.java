package io.hollowmark.scenario.measure;

import static java.util.Comparator.comparingDouble;

import com.google.common.collect.Streams;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.ApiException;
import io.hollowmark.client.Call;
import io.hollowmark.client.Retries;
import io.hollowmark.runtime.CannotRun;
import io.hollowmark.runtime.Future;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Requests as the API servers counted them, since {@link #start}. Confined to the clients' loop.
 */
final class ServerRequests {
  /**
   * @param problem why there are no figures; empty if there are
   */
  record Gained(List<Requests> rows, Map<String, Number> metrics, String problem) {}

  private final List<ApiClient> servers;
  private final Measurements.Servers setup;
  private Future<List<Scrape>> baseline = Future.failedFuture("the run had not begun");

  ServerRequests(List<ApiClient> servers, Measurements.Servers setup) {
    this.setup = setup;
    this.servers = servers;
  }

  Future<Void> start() {
    boolean given =
        setup == Measurements.Servers.GIVEN || setup == Measurements.Servers.GIVEN_BEHIND_FAULTS;
    baseline =
        Future.all(
                servers.stream()
                    .filter(server -> given)
                    .map(HiddenServers::checkIdentities)
                    .toList())
            .compose(alone -> scrape());
    return baseline.otherwiseEmpty().mapEmpty();
  }

  /**
   * Never fails.
   *
   * @param sent what this process's clients have sent since the start
   */
  Future<Gained> gained(List<Requests> sent) {
    return baseline
        .compose(
            before ->
                scrape()
                    .map(
                        after ->
                            Streams.zip(after.stream(), before.stream(), Scrape::since)
                                .map(
                                    difference ->
                                        difference.orElseThrow(
                                            () ->
                                                new CannotRun(
                                                    "two scrapes came from different processes: the server restarted, or a load balancer hides several")))
                                .toList()))
        .map(
            gains -> {
              if (setup == Measurements.Servers.GIVEN) {
                HiddenServers.checkCounts(gains, sent);
              }
              return summarise(gains);
            })
        .otherwise(
            failure ->
                new Gained(
                    List.of(),
                    Map.of(),
                    "The api.* metrics are left out, because /metrics "
                        + (ApiException.code(failure) == 403 ? "is forbidden" : "could not be used")
                        + " ("
                        + failure.getMessage()
                        + ")."));
  }

  private Future<List<Scrape>> scrape() {
    List<Future<Scrape>> scrapes =
        servers.stream()
            .map(
                server ->
                    Retries.patiently(
                            server.loop(),
                            () ->
                                server.send(Call.path("/metrics").deadline(Duration.ofSeconds(20))))
                        .map(answer -> Scrape.parse(answer.body().toStringUtf8())))
            .toList();
    return Future.all(scrapes).map(done -> scrapes.stream().map(Future::result).toList());
  }

  private static Gained summarise(List<Scrape> gains) {
    Map<Scrape.Series, Buckets> sum = new LinkedHashMap<>();
    gains.forEach(gain -> gain.addTo(sum, 1));
    sum.values().removeIf(buckets -> buckets.count() == 0);
    Map<String, Buckets> anyScope = new LinkedHashMap<>();
    List<Requests> rows = new ArrayList<>();
    sum.forEach(
        (series, buckets) -> {
          anyScope
              .computeIfAbsent(
                  "api." + series.verb() + "." + series.resource(), unused -> new Buckets())
              .add(buckets, 1);
          rows.add(
              new Requests(
                  series.verb(),
                  series.resource(),
                  series.scope(),
                  buckets.latency(),
                  Requests.objective(series.verb()).map(buckets::above).orElse(0L)));
        });
    rows.sort(
        comparingDouble((Requests row) -> -row.latency().p99Millis())
            .thenComparing(Requests::toString));
    Map<String, Number> metrics = new LinkedHashMap<>();
    anyScope.forEach(
        (name, buckets) -> {
          if (name.startsWith("api.WATCH")) {
            metrics.put(name + ".count", buckets.count());
          } else {
            buckets.latency().addTo(metrics, name);
          }
        });
    double cpu = gains.stream().mapToDouble(Scrape::cpuSeconds).sum();
    if (cpu > 0) {
      metrics.put("apiServer.cpuSeconds", Math.round(cpu * 100) / 100.0);
    }
    return new Gained(rows, metrics, "");
  }
}
