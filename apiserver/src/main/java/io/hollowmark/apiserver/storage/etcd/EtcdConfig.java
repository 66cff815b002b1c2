package io.hollowmark.apiserver.storage.etcd;

import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.runtime.pki.Identity;
import java.net.URI;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How to reach an etcd, and when to compact it.
 *
 * @param servers empty for no etcd
 * @param authorities that sign its certificate; with none, the Java runtime's are trusted
 * @param identity the client certificate, if it asks for one
 */
public record EtcdConfig(
    List<URI> servers,
    List<X509Certificate> authorities,
    @Nullable Identity identity,
    Compaction compaction) {
  /**
   * Each compaction drops the history of all keys from before the previous one.
   *
   * @param interval zero for never
   * @param evenIfShared whether to go on once another program is known to use this etcd
   */
  public record Compaction(Duration interval, boolean evenIfShared) {
    public static final Compaction DEFAULT = new Compaction(Duration.ofMinutes(5), false);
  }

  public EtcdConfig {
    for (URI server : servers) {
      if (!List.of("http", "https").contains(String.valueOf(server.getScheme()))
          || server.getHost() == null
          || server.getPort() < 0) {
        throw new BadInput(
            "--etcd-servers: write \"" + server + "\" as http://HOST:PORT or https://HOST:PORT");
      }
      if (server.getUserInfo() != null) {
        throw new BadInput("--etcd-servers takes no user or password: use --etcd-certfile");
      }
    }
    if (servers.stream().map(URI::getScheme).distinct().count() > 1) {
      throw new BadInput("--etcd-servers: use https for all of them, or for none");
    }
    if (!secure(servers) && (identity != null || !authorities.isEmpty())) {
      throw new BadInput("--etcd-cafile and --etcd-certfile need --etcd-servers https://HOST:PORT");
    }
  }

  public static EtcdConfig of(List<URI> servers) {
    return new EtcdConfig(servers, List.of(), null, Compaction.DEFAULT);
  }

  boolean secure() {
    return secure(servers);
  }

  private static boolean secure(List<URI> servers) {
    return servers.stream().anyMatch(server -> server.getScheme().equals("https"));
  }
}
