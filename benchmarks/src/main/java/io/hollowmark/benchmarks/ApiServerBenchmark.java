package io.hollowmark.benchmarks;

import io.hollowmark.front.CertificateFolder;
import io.hollowmark.kube.client.Engine;
import io.hollowmark.kube.config.ClusterAccess;
import io.hollowmark.kube.config.Kubeconfig;
import io.hollowmark.kube.pki.CertificateAuthority;
import io.hollowmark.scale.upstream.ChildProcess;
import io.hollowmark.scale.upstream.ScratchFolder;
import io.hollowmark.scale.upstream.Teardown;
import io.hollowmark.scale.upstream.UpstreamServer;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;

/**
 * The CPU that {@code hollow apiserver} spends on one mix of requests, against kube-apiserver's and
 * etcd's.
 */
final class ApiServerBenchmark implements Benchmark {
  private static final int NODES = 100;
  private static final int WARM_UP_ROUNDS = 30;
  private static final int ROUNDS = 30;

  private record Cost(double millisPerRequest, double secondsInAll, double megabytes) {}

  @Override
  public String name() {
    return "apiserver";
  }

  @Override
  public void run(Engine engine, Teardown teardown, Consumer<Row> rows)
      throws InterruptedException {
    Path folder = teardown.add(ScratchFolder.create()).path();
    CertificateAuthority authority = CertificateFolder.open(folder);
    Cost ours;
    try (Teardown own = new Teardown()) {
      Path kubeconfig = folder.resolve("kubeconfig");
      ChildProcess server =
          Launcher.start(own, "apiserver", "--cert-dir", folder, "--write-kubeconfig", kubeconfig);
      Launcher.awaitOutput(server, "export KUBECONFIG");
      ours = measure(engine, Kubeconfig.read(kubeconfig, null), authority, List.of(server));
    }
    UpstreamServer upstream = teardown.add(UpstreamServer.start(engine, authority, List.of()));
    Cost peer = measure(engine, upstream.admin(), authority, upstream.processes());

    int requests = NODES * ApiServerLoad.REQUESTS_PER_ROUND;
    rows.accept(
        Row.ratio(
            "CPU a request, over "
                + requests * ROUNDS
                + " after "
                + requests * WARM_UP_ROUNDS
                + ", with "
                + NODES
                + " nodes watching",
            ours.millisPerRequest,
            "kube-apiserver and etcd",
            peer.millisPerRequest,
            "ms",
            0.1));
    rows.accept(
        Row.noted(
            "CPU in all, start and warm-up included",
            Row.figure(ours.secondsInAll, "s"),
            Row.figure(peer.secondsInAll, "s")));
    rows.accept(
        Row.noted(
            "Peak memory", Row.figure(ours.megabytes, "MB"), Row.figure(peer.megabytes, "MB")));
  }

  private static Cost measure(
      Engine engine,
      ClusterAccess admin,
      CertificateAuthority authority,
      List<ChildProcess> processes) {
    try (ApiServerLoad load = new ApiServerLoad(engine, admin, authority, NODES)) {
      load.send(WARM_UP_ROUNDS);
      double before = Usage.cpuMillis(processes);
      load.send(ROUNDS);
      double after = Usage.cpuMillis(processes);
      return new Cost(
          (after - before) / (NODES * ROUNDS * ApiServerLoad.REQUESTS_PER_ROUND),
          after / 1000,
          processes.stream().mapToDouble(Usage::peakRssMegabytes).sum());
    }
  }
}
