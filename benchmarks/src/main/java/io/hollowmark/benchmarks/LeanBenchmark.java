package io.hollowmark.benchmarks;

import io.hollowmark.client.ApiClient;
import io.hollowmark.client.Call;
import io.hollowmark.cluster.upstream.ChildProcess;
import io.hollowmark.cluster.upstream.UpstreamServer;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.Teardown;
import io.hollowmark.runtime.pki.CertificateAuthority;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;

/**
 * Lean nodes: how fast they take pods on the embedded control plane, and what they cost against
 * kube-apiserver. KWOK's figures are not from this run: they are those of v0.8.0 at 50 nodes and
 * 200 pods.
 */
final class LeanBenchmark implements Benchmark {
  private static final int NODES = 1000;
  private static final int PODS = 10_000;
  private static final String WATCH = "verb=\"WATCH\"";
  private static final Duration SETTLING = Duration.ofSeconds(10);

  /** Three mean Lease periods. */
  private static final Duration WINDOW = Duration.ofSeconds(31);

  @Override
  public String name() {
    return "lean";
  }

  @Override
  public void run(Environment environment, Teardown teardown, Consumer<Row> rows) throws Exception {
    ScenarioRun embedded = EnvelopeBenchmark.load(2000, "--traffic", "lean", "--clock", "real");
    rows.accept(
        Row.atLeast(
            "Pods a second from creation to Ready, 2,000 nodes, embedded",
            60_000 / embedded.metric("step.create.seconds"),
            "",
            3000));

    UpstreamServer server =
        teardown.add(UpstreamServer.start(environment, CertificateAuthority.create(), List.of()));
    ApiClient client = ApiClient.connect(environment, server.admin(), "benchmark");
    ChildProcess nodes =
        Launcher.start(
            teardown,
            "nodes",
            "--kubeconfig",
            server.kubeconfig(),
            "--count",
            NODES,
            "--traffic",
            "lean");
    Launcher.awaitOutput(nodes, "nodes are Ready");
    rows.accept(
        Row.noted(
            "1,000 nodes on kube-apiserver: CPU to start",
            Row.figure(Usage.cpuMillis(nodes) / 1e3, "s"),
            "KWOK 0.13 s"));
    Thread.sleep(SETTLING.toMillis());
    double idle = Usage.cpuMillisAMinute(List.of(nodes), WINDOW).get(0);
    rows.accept(
        Row.noted(
            "Their CPU when idle", Row.figure(idle / NODES, "ms a node-minute"), "KWOK 4 ms"));

    double cpu = Usage.cpuMillis(nodes);
    List<String> before = podRequests(client);
    BoundPods.run(client, PODS, NODES);
    rows.accept(
        Row.ratio(
            "Their CPU a pod until 10,000 run, Leases included",
            (Usage.cpuMillis(nodes) - cpu) / PODS,
            "KWOK",
            2.9,
            "ms",
            1));
    List<String> after = podRequests(client);
    rows.accept(
        Row.ratio(
            "Their requests a pod", (sum(after, "") - sum(before, "")) / PODS, "KWOK", 1, "", 1));
    rows.accept(
        Row.noted(
            "Of those requests, watches that ended and were opened again",
            Row.figure(sum(after, WATCH) - sum(before, WATCH), "in all"),
            ""));
    rows.accept(
        Row.noted("Their peak RSS", Row.figure(Usage.peakRssMegabytes(nodes), "MB"), "KWOK 51 MB"));
  }

  /** As the server counts them, without this benchmark's own creations and lists. */
  private static List<String> podRequests(ApiClient client) {
    return client
        .loop()
        .await(() -> client.send(Call.path("/metrics")))
        .body()
        .toStringUtf8()
        .lines()
        .filter(
            line ->
                line.startsWith("apiserver_request_total{") && line.contains("resource=\"pods\""))
        .filter(line -> !line.contains("verb=\"POST\"") && !line.contains("verb=\"LIST\""))
        .toList();
  }

  private static double sum(List<String> series, String label) {
    return series.stream()
        .filter(line -> line.contains(label))
        .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' ') + 1)))
        .sum();
  }
}
