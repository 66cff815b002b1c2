package io.hollowmark.benchmarks;

import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.Teardown;
import java.util.function.Consumer;

/** The main job on either control plane, at the stock rates. */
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
  }
}
