package io.hollowmark.benchmarks;

import com.google.common.math.Quantiles;
import io.hollowmark.cluster.upstream.ChildProcess;
import io.hollowmark.cluster.upstream.ScratchFolder;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.Teardown;
import java.nio.file.Path;
import java.util.function.BiFunction;
import java.util.function.Consumer;

/** How long {@code hollow up} takes to be ready, beside the release before direct calls. */
final class StartBenchmark implements Benchmark {
  @Override
  public String name() {
    return "start";
  }

  @Override
  public void run(Environment environment, Teardown teardown, Consumer<Row> rows)
      throws InterruptedException {
    rows.accept(compared("10", 10, 5, 1 / 2.0));
    rows.accept(compared("5,000", 5000, 1, 1 / 8.0));
  }

  /** The medians of runs that take turns, since one run of a few seconds is mostly noise. */
  private static Row compared(String label, int nodes, int runs, double most)
      throws InterruptedException {
    double[] ours = new double[runs];
    double[] baseline = new double[runs];
    for (int run = 0; run < runs; run++) {
      ours[run] = seconds(Launcher::start, nodes);
      baseline[run] = seconds(Launcher::startBaseline, nodes);
    }
    return Row.ratio(
        "`up` until " + label + " nodes are ready",
        Quantiles.median().compute(ours),
        "1071cb2",
        Quantiles.median().compute(baseline),
        "s",
        most);
  }

  private static double seconds(BiFunction<Teardown, Object[], ChildProcess> launcher, int nodes)
      throws InterruptedException {
    try (Teardown teardown = new Teardown()) {
      Path kubeconfig = teardown.add(ScratchFolder.create()).path().resolve("kubeconfig");
      long start = System.nanoTime();
      Launcher.awaitOutput(
          launcher.apply(
              teardown, new Object[] {"up", "--nodes", nodes, "--write-kubeconfig", kubeconfig}),
          "is ready");
      return (System.nanoTime() - start) / 1e9;
    }
  }
}
