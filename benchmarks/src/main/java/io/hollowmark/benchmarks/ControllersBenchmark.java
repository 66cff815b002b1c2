package io.hollowmark.benchmarks;

import io.hollowmark.cluster.upstream.ChildProcess;
import io.hollowmark.cluster.upstream.ScratchFolder;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.Teardown;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Whether a pod costs the controllers more in a larger cluster. */
final class ControllersBenchmark implements Benchmark {
  @Override
  public String name() {
    return "controllers";
  }

  @Override
  public void run(Environment environment, Teardown teardown, Consumer<Row> rows) throws Exception {
    double small = onEmbeddedServer(500);
    rows.accept(
        Row.ratio(
            "CPU a pod, 5 DaemonSets on 5,000 nodes",
            onEmbeddedServer(5000),
            "on 500 nodes",
            small,
            "ms",
            1.3));
  }

  /** Of a process of their own, its start included. */
  static double cpuMillisPerPod(Path kubeconfig, int nodes)
      throws IOException, InterruptedException {
    try (Teardown teardown = new Teardown()) {
      ChildProcess controllers =
          Launcher.start(
              teardown,
              "controllers",
              "--kubeconfig",
              kubeconfig,
              "--kube-api-qps",
              5000,
              "--kube-api-burst",
              5000);
      Launcher.awaitOutput(controllers, "are running");
      ScenarioRun run = rollout(nodes, "--kubeconfig", kubeconfig, "--keep");
      return Usage.cpuMillis(controllers) / run.pods();
    }
  }

  /** With lean nodes, which the controllers cannot tell. */
  static ScenarioRun rollout(int nodes, Object... more) throws IOException, InterruptedException {
    return ScenarioRun.unthrottled(
        Stream.concat(
                Stream.of(
                    "daemonset-rollout",
                    "--nodes",
                    nodes,
                    "--scheduler",
                    "hollow",
                    "--traffic",
                    "lean"),
                Arrays.stream(more))
            .toArray());
  }

  private static double onEmbeddedServer(int nodes) throws IOException, InterruptedException {
    try (Teardown teardown = new Teardown()) {
      Path kubeconfig = teardown.add(ScratchFolder.create()).path().resolve("kubeconfig");
      Launcher.awaitOutput(
          Launcher.start(teardown, "apiserver", "--write-kubeconfig", kubeconfig), "Ctrl-C");
      return cpuMillisPerPod(kubeconfig, nodes);
    }
  }
}
