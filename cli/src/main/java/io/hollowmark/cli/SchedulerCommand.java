package io.hollowmark.cli;

import io.hollowmark.kube.client.Engine;
import io.hollowmark.kube.client.RateLimit;
import io.hollowmark.scale.upstream.Teardown;
import io.hollowmark.scheduler.Scheduler;
import io.hollowmark.scheduler.SchedulerConfig;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "scheduler", description = "Runs the scheduler against a cluster, until Ctrl-C.")
final class SchedulerCommand extends EngineCommand {
  @Mixin private ComponentFlags flags;

  @Override
  int run(Engine engine, Teardown teardown) {
    RateLimit rate = flags.rate(new RateLimit(50, 100));
    Scheduler scheduler =
        teardown.add(Scheduler.start(engine, new SchedulerConfig(flags.cluster(engine), rate, 1)));
    err().println("The scheduler is running. Ctrl-C stops it.");
    return untilStopped(engine, scheduler.failed());
  }
}
