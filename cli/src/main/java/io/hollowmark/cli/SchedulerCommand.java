package io.hollowmark.cli;

import io.hollowmark.client.RateLimit;
import io.hollowmark.kube.yaml.YamlFile;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.Teardown;
import io.hollowmark.scheduler.PluginPath;
import io.hollowmark.scheduler.Scheduler;
import io.hollowmark.scheduler.SchedulerConfig;
import io.hollowmark.scheduler.SchedulerSettings;
import io.hollowmark.scheduler.plugin.PluginFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "scheduler", description = "Runs the scheduler against a cluster, until Ctrl-C.")
final class SchedulerCommand extends EnvironmentCommand {

  @Mixin private ComponentFlags flags;

  @Option(names = "--config", paramLabel = "FILE", description = "A KubeSchedulerConfiguration.")
  private @Nullable Path config;

  @Option(
      names = "--plugin-path",
      paramLabel = "JAR",
      description =
          "A jar or folder of classes with plugins; repeatable. Without --config, all its plugins are enabled.")
  private List<Path> pluginPath = new ArrayList<>();

  @Mixin private SeedFlag seed;

  @Override
  int run(Environment environment, Teardown teardown) {
    List<PluginFactory> plugins = PluginPath.load(pluginPath);
    SchedulerSettings settings =
        config == null
            ? SchedulerSettings.enabling(plugins)
            : SchedulerSettings.read(YamlFile.read(config), plugins);
    RateLimit rate = flags.rate(settings.rate(SchedulerConfig.UPSTREAM_RATE));
    Scheduler scheduler =
        teardown.add(
            Scheduler.start(
                environment,
                new SchedulerConfig(flags.cluster(environment), rate, seed.value(), settings)));
    err().println("The scheduler is running. Ctrl-C stops it.");
    return untilStopped(environment, scheduler.failed());
  }
}
