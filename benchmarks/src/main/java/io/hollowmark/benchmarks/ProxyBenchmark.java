package io.hollowmark.benchmarks;

import static java.util.Objects.requireNonNull;

import io.hollowmark.client.ApiClient;
import io.hollowmark.client.Call;
import io.hollowmark.client.Retries;
import io.hollowmark.client.config.ClusterAccess;
import io.hollowmark.client.config.Kubeconfig;
import io.hollowmark.client.config.Pem;
import io.hollowmark.cluster.upstream.ChildProcess;
import io.hollowmark.cluster.upstream.KubeBin;
import io.hollowmark.cluster.upstream.ScratchFolder;
import io.hollowmark.cluster.upstream.UpstreamServer;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.FreePorts;
import io.hollowmark.runtime.Teardown;
import io.hollowmark.runtime.pki.CertificateAuthority;
import io.hollowmark.runtime.pki.Identity;
import java.net.URI;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * 1,000 nodes through the proxy to the real API server, and the time that it adds beside HAProxy.
 */
final class ProxyBenchmark implements Benchmark {
  private static final int NODES = 1000;
  private static final int WARM_UP_CALLS = 3000;
  private static final int CALLS = 2000;

  @Override
  public String name() {
    return "proxy";
  }

  @Override
  public void run(Environment environment, Teardown teardown, Consumer<Row> rows) throws Exception {
    UpstreamServer server =
        teardown.add(UpstreamServer.start(environment, CertificateAuthority.create(), List.of()));
    ScratchFolder folder = teardown.add(ScratchFolder.create());
    Path front = folder.path().resolve("front");
    Path authority = folder.write("ca.crt", Pem.of(server.authority().trust()));
    ChildProcess proxy =
        Launcher.start(
            teardown, "proxy", "--kubeconfig", server.kubeconfig(), "--write-kubeconfig", front);
    Launcher.awaitOutput(proxy, "Ctrl-C");
    List<ApiClient> ways =
        Stream.of(
                server.admin(),
                Kubeconfig.read(front, null),
                haproxy(server, authority, folder, teardown))
            .map(access -> ApiClient.connect(environment, access, "benchmark"))
            .toList();

    ChildProcess apiserver = server.processes().get(1);
    double proxyBefore = Usage.cpuMillis(proxy);
    double serverBefore = Usage.cpuMillis(apiserver);
    Launcher.awaitOutput(
        Launcher.start(teardown, "nodes", "--kubeconfig", front, "--count", NODES), "Ctrl-C");
    rows.accept(
        Row.ratio(
            "CPU while 1,000 nodes register",
            (Usage.cpuMillis(proxy) - proxyBefore) / 1e3,
            "kube-apiserver",
            (Usage.cpuMillis(apiserver) - serverBefore) / 1e3,
            "s",
            0.2));

    medianMillis(ways, WARM_UP_CALLS);
    double[] millis = medianMillis(ways, CALLS);
    proxyBefore = Usage.cpuMillis(proxy);
    serverBefore = Usage.cpuMillis(apiserver);
    Thread.sleep(60_000);
    rows.accept(
        Row.ratio(
            "CPU in a minute of their traffic",
            (Usage.cpuMillis(proxy) - proxyBefore) / 1e3,
            "kube-apiserver",
            (Usage.cpuMillis(apiserver) - serverBefore) / 1e3,
            "s",
            0.2));
    rows.accept(
        Row.noted(
            "Added to a GET of " + Row.figure(millis[0], "ms") + ", at the median",
            Row.figure(millis[1] - millis[0], "ms"),
            "HAProxy " + Row.figure(millis[2] - millis[0], "ms")));
  }

  /** The ways take turns call by call, so that noise strikes all alike. */
  private static double[] medianMillis(List<ApiClient> ways, int calls) {
    double[][] millis = new double[ways.size()][calls];
    for (int call = 0; call < calls; call++) {
      for (int way = 0; way < ways.size(); way++) {
        ApiClient client = ways.get(way);
        millis[way][call] =
            client
                .loop()
                .await(
                    () ->
                        Retries.patiently(
                            client.loop(),
                            () -> {
                              long start = System.nanoTime();
                              return client
                                  .send(Call.to(Call.Verb.GET, Kinds.NAMESPACE, "", "default"))
                                  .map(answer -> (System.nanoTime() - start) / 1e6);
                            }));
      }
    }
    return Arrays.stream(millis)
        .mapToDouble(each -> com.google.common.math.Quantiles.median().compute(each))
        .toArray();
  }

  /** Doing the same work: TLS and HTTP/2 on both sides, and a known caller. */
  private static ClusterAccess haproxy(
      UpstreamServer server, Path authority, ScratchFolder folder, Teardown teardown) {
    Function<Identity, String> pem =
        identity -> Pem.of(identity.certificate()) + Pem.of(identity.key());
    int port = FreePorts.next();
    Path config =
        folder.write(
            "haproxy.cfg",
            """
        listen api
          mode http
          timeout connect 10s
          timeout client 1h
          timeout server 1h
          bind 127.0.0.1:%d ssl crt '%s' ca-file '%s' verify required alpn h2
          server api 127.0.0.1:%d ssl crt '%s' ca-file '%s' alpn h2
        """
                .formatted(
                    port,
                    folder.write(
                        "front.pem", pem.apply(server.authority().server(List.of("127.0.0.1")))),
                    authority,
                    server.admin().server().getPort(),
                    folder.write(
                        "back.pem",
                        pem.apply(
                            requireNonNull(server.admin().credentials().latest().identity()))),
                    authority));
    teardown.add(
        ChildProcess.start(
            List.of(KubeBin.require("haproxy").toString(), "-db", "-f", config.toString()),
            folder.path().resolve("haproxy.log")));
    return ClusterAccess.of(
        URI.create("https://127.0.0.1:" + port),
        server.authority().trust(),
        server.admin().credentials());
  }
}
