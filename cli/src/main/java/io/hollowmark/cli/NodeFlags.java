package io.hollowmark.cli;

import io.hollowmark.k8s.quantity.Quantity;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.node.FleetOptions;
import io.hollowmark.node.NodePool;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Option;

/** The flags that shape hollow nodes. */
final class NodeFlags {
  @Option(
      names = "--name-prefix",
      defaultValue = "hollow-node",
      description = "Node i is PREFIX-i. Default: ${DEFAULT-VALUE}.")
  private String prefix;

  @Option(
      names = "--cpu",
      defaultValue = "32",
      description = "Each node's CPU. Default: ${DEFAULT-VALUE}.")
  private Quantity cpu;

  @Option(
      names = "--memory",
      defaultValue = "256Gi",
      description = "Each node's memory. Default: ${DEFAULT-VALUE}.")
  private Quantity memory;

  @Option(
      names = "--max-pods",
      defaultValue = "110",
      description = "The pods that fit on a node. Default: ${DEFAULT-VALUE}.")
  private Quantity maxPods;

  @Option(names = "--allow-real-nodes", description = "Go on in a cluster that has real nodes.")
  private boolean allowRealNodes;

  FleetOptions options() {
    return new FleetOptions(
        NodePool.of(0)
            .shaped(
                prefix, Map.of("cpu", cpu, "memory", memory, "pods", maxPods), Map.of(), List.of()),
        allowRealNodes,
        FleetOptions.DEFAULT.traffic(),
        false,
        FleetOptions.DEFAULT.kubeletVersion(),
        FleetOptions.DEFAULT.addresses(),
        FleetOptions.DEFAULT.identity(),
        FleetOptions.DEFAULT.shard());
  }

  /** The pools of a command that has no scenario. */
  List<NodePool> pools(int count) {
    if (count < 0) {
      throw new BadInput("the number of nodes cannot be negative");
    }
    return List.of(options().template().withCount(count));
  }
}
