package io.hollowmark.cli;

import io.hollowmark.apiserver.ApiServer;
import io.hollowmark.kube.client.Engine;
import io.hollowmark.scale.upstream.Teardown;
import java.net.URI;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "apiserver", description = "Runs the embedded API server alone, until Ctrl-C.")
final class ApiServerCommand extends EngineCommand {
  @Mixin private ListenFlags listen;
  @Mixin private KubeconfigOutput output;

  @Option(
      names = "--etcd-servers",
      paramLabel = "URL",
      split = ",",
      description =
          "Keep objects in this etcd, which several servers can share. Default: in memory.")
  private List<URI> etcdServers = List.of();

  @Mixin private AuthorityFlag authority;

  @Override
  int run(Engine engine, Teardown teardown) {
    output.check();
    ApiServer server =
        teardown.add(
            ApiServer.start(
                engine, new ApiServer.Config(listen.listening(), authority.open(), etcdServers)));
    output.publish(server.admin(), teardown, out());
    err().println("The API server is at " + server.admin().server() + ". Ctrl-C stops it.");
    return untilStopped(engine);
  }
}
