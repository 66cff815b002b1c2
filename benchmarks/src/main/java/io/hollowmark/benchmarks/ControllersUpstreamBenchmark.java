package io.hollowmark.benchmarks;

import static java.util.Objects.requireNonNull;

import io.hollowmark.cluster.upstream.UpstreamServer;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.Teardown;
import io.hollowmark.runtime.pki.CertificateAuthority;
import java.util.List;
import java.util.function.Consumer;

/**
 * What a pod costs the controllers on kube-apiserver, beside kube-controller-manager. Both have the
 * same lifted rates: a rollout at the stock ones lasts longer, and charges its pods for the idle
 * time.
 */
final class ControllersUpstreamBenchmark implements Benchmark {
  private static final int NODES = 500;

  @Override
  public String name() {
    return "controllers-upstream";
  }

  @Override
  public void run(Environment environment, Teardown teardown, Consumer<Row> rows) throws Exception {
    ScenarioRun upstream = ControllersBenchmark.rollout(NODES, "--control-plane", "upstream");
    UpstreamServer server =
        teardown.add(UpstreamServer.start(environment, CertificateAuthority.create(), List.of()));
    rows.accept(
        Row.ratio(
            "CPU a pod, 5 DaemonSets on 500 nodes",
            ControllersBenchmark.cpuMillisPerPod(server.kubeconfig(), NODES),
            "kube-controller-manager",
            requireNonNull(upstream.process().cpuMillis().get("kube-controller-manager"))
                / upstream.pods(),
            "ms",
            0.4));
  }
}
