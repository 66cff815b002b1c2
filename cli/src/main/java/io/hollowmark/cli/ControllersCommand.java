package io.hollowmark.cli;

import io.hollowmark.client.RateLimit;
import io.hollowmark.controllers.Controllers;
import io.hollowmark.controllers.ControllersConfig;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.Teardown;
import java.time.Duration;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "controllers",
    description = "Runs the controllers against a cluster, until Ctrl-C.")
final class ControllersCommand extends EnvironmentCommand {
  @Mixin private ComponentFlags flags;

  @Option(
      names = "--controllers",
      paramLabel = "NAME",
      split = ",",
      defaultValue = "*",
      description = "Which to run: * for all, NAME for one, -NAME to leave one out. Default: *.")
  private List<String> selection;

  @Option(
      names = "--node-monitor-grace-period",
      paramLabel = "DURATION",
      description = "How long a node may be silent before it is marked Unknown. Default: 50s.")
  private Duration gracePeriod = ControllersConfig.DEFAULT_GRACE_PERIOD;

  @Override
  int run(Environment environment, Teardown teardown) {
    Controllers.check(selection);
    RateLimit rate = flags.rate(ControllersConfig.UPSTREAM_RATE);
    Controllers controllers =
        teardown.add(
            Controllers.start(
                environment,
                new ControllersConfig(
                    flags.cluster(environment), rate, selection, gracePeriod, false, 1)));
    err().println("The controllers are running. Ctrl-C stops them.");
    return untilStopped(environment, controllers.failed());
  }
}
