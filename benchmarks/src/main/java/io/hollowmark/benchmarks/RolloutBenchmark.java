package io.hollowmark.benchmarks;

import static java.util.Objects.requireNonNull;

import io.hollowmark.cluster.upstream.UpstreamServer;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.Teardown;
import io.hollowmark.runtime.pki.CertificateAuthority;
import java.util.List;
import java.util.function.Consumer;

/** The main job on either control plane, and what the controllers cost in it. */
final class RolloutBenchmark implements Benchmark {
  @Override
  public String name() {
    return "rollout";
  }

  @Override
  public void run(Environment environment, Teardown teardown, Consumer<Row> rows) throws Exception {
    ScenarioRun embedded = ScenarioRun.of("daemonset-rollout");
    ScenarioRun upstream =
        ScenarioRun.of(
            "daemonset-rollout", "--control-plane", "upstream", "--scheduler", "upstream");
    rows.accept(
        Row.ratio(
            "5 DaemonSets on 500 nodes, from start to exit",
            embedded.process().seconds(),
            "upstream control plane",
            upstream.process().seconds(),
            "s",
            1 / 40.0));

    UpstreamServer server =
        teardown.add(UpstreamServer.start(environment, CertificateAuthority.create(), List.of()));
    rows.accept(
        Row.ratio(
            "The controllers' CPU a pod in it, on the real API server",
            ControllersBenchmark.cpuMillisPerPod(server.kubeconfig(), 500),
            "kube-controller-manager",
            requireNonNull(upstream.process().cpuMillis().get("kube-controller-manager"))
                / upstream.pods(),
            "ms",
            0.4));
  }
}
