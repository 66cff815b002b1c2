package io.hollowmark.cluster.upstream;

import io.hollowmark.client.ApiClient;
import io.hollowmark.client.RateLimit;
import io.hollowmark.client.config.ClusterAccess;
import io.hollowmark.client.config.Pem;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.Teardown;
import io.hollowmark.runtime.loop.CannotRun;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.pki.CertificateAuthority;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/** A real kube-controller-manager or kube-scheduler, against any API server. */
public final class UpstreamComponent implements AutoCloseable {
  private static final Duration POLL = Duration.ofMillis(100);
  private static final int POLLS = 1200;

  private final Teardown teardown = new Teardown();
  private final String name;
  private final ChildProcess process;

  private UpstreamComponent(
      String name,
      ClusterAccess access,
      RateLimit rate,
      Function<ScratchFolder, List<String>> flags) {
    this.name = name;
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

  /**
   * Blocks until it holds its Lease. The scheduler takes that once its caches are full, so no step
   * is timed with its start.
   */
  public void awaitLeading(Environment environment, ClusterAccess access) {
    ApiClient client = ApiClient.connect(environment, access, "hollow");
    try {
      client.loop().await(() -> leading(client, process.failed(), POLLS));
    } finally {
      client.loop().run(client.transport()::close);
    }
  }

  private Future<Void> leading(ApiClient client, Future<Void> exited, int polls) {
    if (exited.isComplete()) {
      return exited;
    }
    if (polls == 0) {
      return Future.failedFuture(
          new CannotRun(name + " did not take its Lease within two minutes"));
    }
    return client
        .get(Kinds.LEASE, "kube-system", name)
        .map(lease -> !lease.getSpec().getHolderIdentity().isEmpty())
        .otherwise(false)
        .compose(
            held ->
                held
                    ? Future.succeededFuture()
                    : client.loop().sleep(POLL).compose(due -> leading(client, exited, polls - 1)));
  }

  public ChildProcess process() {
    return process;
  }

  @Override
  public void close() {
    teardown.close();
  }
}
