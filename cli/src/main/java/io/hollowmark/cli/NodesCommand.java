package io.hollowmark.cli;

import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.kube.client.ApiClient;
import io.hollowmark.kube.client.CallObserver;
import io.hollowmark.kube.client.Engine;
import io.hollowmark.kube.guard.RealNodes;
import io.hollowmark.node.Fleet;
import io.hollowmark.node.FleetConfig;
import io.hollowmark.scale.upstream.Teardown;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "nodes", description = "Runs hollow nodes against a cluster, until Ctrl-C.")
final class NodesCommand extends EngineCommand {
  @Option(
      names = {"--count", "--nodes"},
      paramLabel = "N",
      required = true,
      description = "How many nodes.")
  private int count;

  @Mixin private KubeconfigFlags kubeconfig;
  @Mixin private NodeFlags nodes;

  @Override
  int run(Engine engine, Teardown teardown) {
    FleetConfig config =
        new FleetConfig(
            kubeconfig.required(), null, nodes.pools(count), nodes.options(), 1, CallObserver.NONE);
    ApiClient client = engine.client(config.access(), "hollow");
    List<Node> real = client.loop().await(() -> RealNodes.list(client));
    if (!config.options().allowRealNodes()) {
      RealNodes.refuseUntainted(real);
    }
    teardown.add(Fleet.start(engine, config));
    err().println(count + " nodes are Ready. Ctrl-C stops them.");
    return untilStopped(engine);
  }
}
