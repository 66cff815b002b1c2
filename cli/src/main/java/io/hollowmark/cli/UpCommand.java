package io.hollowmark.cli;

import io.hollowmark.kube.client.CallObserver;
import io.hollowmark.kube.client.Engine;
import io.hollowmark.node.NodePool;
import io.hollowmark.scale.cluster.Cluster;
import io.hollowmark.scale.upstream.Teardown;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "up", description = "Starts a cluster to use with kubectl, until Ctrl-C.")
final class UpCommand extends EngineCommand {
  @Option(
      names = "--nodes",
      paramLabel = "N",
      description = "How many nodes. Default: ${DEFAULT-VALUE}.")
  private int count = 10;

  @Mixin private KubeconfigOutput output;
  @Mixin private ClusterFlags flags;

  @Override
  int run(Engine engine, Teardown teardown) {
    output.check();
    List<NodePool> pools = flags.nodes.pools(count);
    Cluster cluster = teardown.add(Cluster.start(engine, flags.plan(null)));
    cluster.startNodes(pools, CallObserver.NONE);
    output.publish(cluster.admin(), teardown, out());
    err().println("The cluster is ready. Ctrl-C stops it.");
    return untilStopped(engine, cluster.failed());
  }
}
