package io.hollowmark.benchmarks;

import io.hollowmark.apiserver.request.CertificateFolder;
import io.hollowmark.client.config.ClusterAccess;
import io.hollowmark.client.config.Kubeconfig;
import io.hollowmark.cluster.upstream.ChildProcess;
import io.hollowmark.cluster.upstream.ScratchFolder;
import io.hollowmark.cluster.upstream.UpstreamServer;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.Teardown;
import io.hollowmark.runtime.pki.CertificateAuthority;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;

/**
 * The CPU that {@code hollow apiserver} spends on one mix of requests, against kube-apiserver's and
 * etcd's.
 */
final class ApiServerBenchmark implements Benchmark {
  private static final int NODES = 100;
  private static final int ROUNDS = Integer.getInteger("apiserver.rounds", 20);
  private static final int REQUESTS = NODES * ROUNDS * ApiServerLoad.REQUESTS_PER_ROUND;

  /**
   * Batches before the measured one. The JVM compiles for long; Go's programs are warm after one.
   */
  private static final int OUR_WARM_UP = 12;

  private static final int UPSTREAMS_WARM_UP = 1;

  /** CPU in milliseconds a request, and the memory after the first batch. */
  private record Cost(double cold, double warm, double megabytes) {}

  @Override
  public String name() {
    return "apiserver";
  }

  @Override
  public void run(Environment environment, Teardown teardown, Consumer<Row> rows)
      throws InterruptedException {
    Path folder = teardown.add(ScratchFolder.create()).path();
    CertificateAuthority authority = CertificateFolder.open(folder);
    Cost ours;
    try (Teardown own = new Teardown()) {
      Path kubeconfig = folder.resolve("kubeconfig");
      ChildProcess server =
          Launcher.start(own, "apiserver", "--cert-dir", folder, "--write-kubeconfig", kubeconfig);
      Launcher.awaitOutput(server, "export KUBECONFIG");
      ours =
          measure(
              environment,
              Kubeconfig.read(kubeconfig, null),
              authority,
              List.of(server),
              OUR_WARM_UP);
    }
    UpstreamServer upstream = teardown.add(UpstreamServer.start(environment, authority, List.of()));
    Cost peer =
        measure(environment, upstream.admin(), authority, upstream.processes(), UPSTREAMS_WARM_UP);

    rows.accept(
        Row.ratio(
            "CPU a request over " + REQUESTS + ", once warm, with " + NODES + " nodes watching",
            ours.warm,
            "kube-apiserver and etcd",
            peer.warm,
            "ms",
            0.1));
    rows.accept(
        Row.noted(
            "CPU a request over the first " + REQUESTS + ", compilation included",
            Row.figure(ours.cold, "ms"),
            Row.figure(peer.cold, "ms")));
    rows.accept(
        Row.noted(
            "Peak memory after those",
            Row.figure(ours.megabytes, "MB"),
            Row.figure(peer.megabytes, "MB")));
  }

  private static Cost measure(
      Environment environment,
      ClusterAccess admin,
      CertificateAuthority authority,
      List<ChildProcess> processes,
      int warmUp) {
    try (ApiServerLoad load = new ApiServerLoad(environment, admin, authority, NODES)) {
      double cold = batch(load, processes);
      double megabytes = processes.stream().mapToDouble(Usage::peakRssMegabytes).sum();
      for (int sent = 1; sent < warmUp; sent++) {
        load.send(ROUNDS);
      }
      return new Cost(cold, batch(load, processes), megabytes);
    }
  }

  private static double batch(ApiServerLoad load, List<ChildProcess> processes) {
    double before = Usage.cpuMillis(processes);
    load.send(ROUNDS);
    return (Usage.cpuMillis(processes) - before) / REQUESTS;
  }
}
