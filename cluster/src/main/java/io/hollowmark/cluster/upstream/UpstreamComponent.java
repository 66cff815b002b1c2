package io.hollowmark.cluster.upstream;

import io.hollowmark.client.RateLimit;
import io.hollowmark.client.config.ClusterAccess;
import io.hollowmark.client.config.Pem;
import io.hollowmark.runtime.Teardown;
import io.hollowmark.runtime.pki.CertificateAuthority;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/** A real kube-controller-manager or kube-scheduler, against any API server. */
public final class UpstreamComponent implements AutoCloseable {
  private final Teardown teardown = new Teardown();
  private final ChildProcess process;

  private UpstreamComponent(
      String name,
      ClusterAccess access,
      RateLimit rate,
      Function<ScratchFolder, List<String>> flags) {
    process =
        teardown.unlessItFails(
            () -> {
              List<String> command =
                  new ArrayList<>(
                      List.of(
                          KubeBin.require(name).toString(),
                          "--secure-port=0",
                          "--leader-elect=false",
                          "--kube-api-qps=" + rate.qps(),
                          "--kube-api-burst=" + rate.burst()));
              ScratchFolder folder = teardown.add(ScratchFolder.create());
              command.add("--kubeconfig=" + folder.kubeconfig("kubeconfig", access));
              command.addAll(flags.apply(folder));
              return teardown.add(ChildProcess.start(command, folder.path().resolve("log")));
            });
  }

  /** The authority signs the certificates that CSRs ask for. */
  public static UpstreamComponent controllers(
      ClusterAccess access, CertificateAuthority authority, RateLimit rate, List<String> flags) {
    return new UpstreamComponent(
        "kube-controller-manager",
        access,
        rate,
        folder -> {
          Path certificate = folder.write("ca.crt", Pem.of(authority.trust()));
          return Stream.concat(
                  Stream.of(
                      "--root-ca-file=" + certificate,
                      "--cluster-signing-cert-file=" + certificate,
                      "--cluster-signing-key-file="
                          + folder.write("ca.key", Pem.of(authority.identity().key())),
                      "--flex-volume-plugin-dir=" + folder.path().resolve("flex")),
                  flags.stream())
              .toList();
        });
  }

  public static UpstreamComponent scheduler(
      ClusterAccess access, RateLimit rate, List<String> flags) {
    return new UpstreamComponent("kube-scheduler", access, rate, folder -> flags);
  }

  public ChildProcess process() {
    return process;
  }

  @Override
  public void close() {
    teardown.close();
  }
}
