package io.hollowmark.apiserver;

import io.hollowmark.apiserver.resource.Resources;
import io.hollowmark.apiserver.rest.Writes;
import io.hollowmark.apiserver.store.MemoryStore;
import io.hollowmark.apiserver.store.Store;
import io.hollowmark.front.Authenticator;
import io.hollowmark.front.Caller;
import io.hollowmark.front.Listening;
import io.hollowmark.front.TlsServer;
import io.hollowmark.k8s.core.v1.Namespace;
import io.hollowmark.kube.client.Engine;
import io.hollowmark.kube.config.ClusterAccess;
import io.hollowmark.kube.config.Credentials;
import io.hollowmark.kube.object.Metas;
import io.hollowmark.kube.pki.CertificateAuthority;
import io.hollowmark.kube.time.Loop;
import io.vertx.core.Future;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;

/** An API server inside this process. All its state belongs to one loop. */
public final class ApiServer implements AutoCloseable {
  private static final List<String> SYSTEM_NAMESPACES =
      List.of("default", "kube-node-lease", "kube-public", "kube-system");

  /** How to run one. Servers that share an authority accept each other's clients. */
  public record Config(Listening listening, CertificateAuthority authority) {}

  private final Loop loop;
  private final TlsServer server;
  private final ClusterAccess admin;

  private ApiServer(Loop loop, TlsServer server, CertificateAuthority authority) {
    this.loop = loop;
    this.server = server;
    this.admin =
        ClusterAccess.of(
            server.address(),
            authority.trust(),
            Credentials.of(authority.client("admin", List.of(Caller.ADMINISTRATORS))));
  }

  /** Blocks until the server answers. */
  public static ApiServer start(Engine engine, Config config) {
    Loop loop = engine.newLoop();
    Store store = new MemoryStore();
    Writes writes = new Writes(store, loop, new SplittableRandom());
    Router router = new Router(new Authenticator(token -> Optional.empty()), store, writes, loop);
    TlsServer server =
        loop.await(
            () ->
                Future.all(
                        SYSTEM_NAMESPACES.stream()
                            .map(
                                name ->
                                    writes.create(
                                        Resources.NAMESPACES,
                                        Namespace.newBuilder()
                                            .setMetadata(Metas.named("", name))
                                            .build()))
                            .toList())
                    .compose(
                        seeded ->
                            TlsServer.start(
                                engine,
                                config.listening(),
                                config.authority(),
                                config.authority().trust(),
                                router)));
    return new ApiServer(loop, server, config.authority());
  }

  /** An administrator's way in. */
  public ClusterAccess admin() {
    return admin;
  }

  @Override
  public void close() {
    loop.await(server::stop);
  }
}
