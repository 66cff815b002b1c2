package io.hollowmark.cli;

import io.hollowmark.apiserver.storage.etcd.EtcdConfig;
import io.hollowmark.client.config.Pem;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.runtime.pki.Identity;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The etcd of the embedded API server, under kube-apiserver's names. */
final class EtcdFlags {
  @Option(
      names = "--etcd-servers",
      paramLabel = "URL",
      split = ",",
      description =
          "Keep objects in this etcd, which several servers can share. Default: in memory.")
  private List<URI> servers = List.of();

  @Option(
      names = "--etcd-cafile",
      paramLabel = "FILE",
      description = "The authority that signs etcd's certificate. Default: those that Java trusts.")
  private @Nullable Path authority;

  @Option(
      names = "--etcd-certfile",
      paramLabel = "FILE",
      description = "A client certificate for etcd.")
  private @Nullable Path certificate;

  @Option(names = "--etcd-keyfile", paramLabel = "FILE", description = "That certificate's key.")
  private @Nullable Path key;

  @Option(
      names = "--etcd-compaction-interval",
      paramLabel = "DURATION",
      description =
          "Compact the history of all keys this often, other programs' too; 0 for never. Default: 5m while only Hollowmark uses the etcd.")
  private @Nullable Duration interval;

  EtcdConfig config() {
    if ((certificate == null) != (key == null)) {
      throw new BadInput("--etcd-certfile and --etcd-keyfile go together");
    }
    if (interval != null && interval.isNegative()) {
      throw new BadInput("--etcd-compaction-interval cannot be negative");
    }
    return new EtcdConfig(
        servers,
        authority == null ? List.of() : Pem.certificates(authority),
        certificate == null || key == null
            ? null
            : new Identity(Pem.certificates(certificate), Pem.key(key)),
        interval == null
            ? EtcdConfig.Compaction.DEFAULT
            : new EtcdConfig.Compaction(interval, true));
  }
}
