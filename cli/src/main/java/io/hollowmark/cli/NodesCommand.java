package io.hollowmark.cli;

import static java.util.Objects.requireNonNullElse;

import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.node.Fleet;
import io.hollowmark.node.FleetConfig;
import io.hollowmark.node.FleetOptions;
import io.hollowmark.node.NodePool;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.Teardown;
import io.hollowmark.runtime.loop.Interrupted;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "nodes", description = "Runs hollow nodes against a cluster, until Ctrl-C.")
final class NodesCommand extends EnvironmentCommand {
  @Option(
      names = {"--count", "--nodes"},
      paramLabel = "N",
      description = "How many nodes, in all shards together.")
  private @Nullable Integer count;

  @Mixin private SeedFlag seed;

  @Mixin private KubeconfigFlags kubeconfig;
  @Mixin private NodeFlags nodes;

  @Override
  int run(Environment environment, Teardown teardown) {
    if (nodes.configured() == (count != null)) {
      throw new BadInput(
          count == null
              ? "say how many nodes with --count, or describe pools with --config"
              : "give --count or --config, not both: each pool has its own count");
    }
    nodes.requireSigner();
    FleetOptions options = nodes.options();
    List<NodePool> pools = nodes.pools(requireNonNullElse(count, 0));
    Fleet fleet;
    try {
      fleet =
          teardown.add(
              Fleet.start(
                  environment,
                  new FleetConfig(kubeconfig.required(), null, pools, options, seed.value())
                      .withPodAccess(nodes.podAccess())));
    } catch (Interrupted stop) {
      return leave(Hollow.PASSED);
    }
    teardown.add(fleet.reportAsShard());
    err()
        .println(
            (fleet.size() == 1 ? "1 node is" : fleet.size() + " nodes are")
                + " Ready. Ctrl-C stops them.");
    return leave(untilStopped(environment));
  }

  private int leave(int code) {
    String context = kubeconfig.context();
    err()
        .println(
            "The Nodes stay in the cluster. To remove them: hollow cleanup --kubeconfig "
                + Shell.word(String.valueOf(kubeconfig.file()))
                + (context == null ? "" : " --context " + Shell.word(context)));
    return code;
  }
}
