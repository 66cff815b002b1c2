package io.hollowmark.cli;

import io.hollowmark.apiserver.ApiServer;
import io.hollowmark.front.CertificateFolder;
import io.hollowmark.kube.client.Engine;
import io.hollowmark.kube.pki.CertificateAuthority;
import io.hollowmark.scale.upstream.Teardown;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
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

  @Option(
      names = "--cert-dir",
      paramLabel = "DIR",
      description =
          "Keep the certificate authority here, so that kubeconfigs and tokens outlast a restart, and work on every server that shares it.")
  private @Nullable Path certDir;

  @Override
  int run(Engine engine, Teardown teardown) {
    output.check();
    ApiServer server =
        teardown.add(
            ApiServer.start(
                engine,
                new ApiServer.Config(
                    listen.listening(),
                    certDir == null
                        ? CertificateAuthority.create()
                        : CertificateFolder.open(certDir),
                    etcdServers)));
    output.publish(server.admin(), teardown, out());
    err().println("The API server is at " + server.admin().server() + ". Ctrl-C stops it.");
    return untilStopped(engine);
  }
}
