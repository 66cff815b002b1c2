package io.hollowmark.apiserver;

import static io.hollowmark.runtime.Future.succeededFuture;

import io.hollowmark.apiserver.admission.AdmissionChain;
import io.hollowmark.apiserver.authentication.Authenticator;
import io.hollowmark.apiserver.authentication.ServiceAccountTokens;
import io.hollowmark.apiserver.authorization.Authorizer;
import io.hollowmark.apiserver.maintenance.BootstrapObjects;
import io.hollowmark.apiserver.maintenance.CustomResourceFinalizer;
import io.hollowmark.apiserver.maintenance.EventExpiry;
import io.hollowmark.apiserver.maintenance.PeriodicTasks;
import io.hollowmark.apiserver.registry.Registry;
import io.hollowmark.apiserver.registry.ServiceAllocator;
import io.hollowmark.apiserver.request.Listening;
import io.hollowmark.apiserver.request.User;
import io.hollowmark.apiserver.storage.MemoryStore;
import io.hollowmark.apiserver.storage.Store;
import io.hollowmark.apiserver.storage.etcd.EtcdConfig;
import io.hollowmark.apiserver.storage.etcd.EtcdStore;
import io.hollowmark.apiserver.write.RestStorage;
import io.hollowmark.client.config.ClusterAccess;
import io.hollowmark.client.config.Credentials;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.Future;
import io.hollowmark.runtime.Loop;
import io.hollowmark.runtime.http.RequestHandler;
import io.hollowmark.runtime.http.Server;
import io.hollowmark.runtime.pki.CertificateAuthority;
import java.time.Duration;
import java.util.List;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** An API server inside this process. All its state belongs to one loop. */
public final class ApiServer implements AutoCloseable {
  /**
   * How to run one. Servers that share an authority accept each other's clients and tokens.
   *
   * @param listening null if only components of this process call it
   */
  public record Config(
      @Nullable Listening listening, CertificateAuthority authority, EtcdConfig etcd) {
    /** Keeps its objects in memory. */
    public Config(@Nullable Listening listening, CertificateAuthority authority) {
      this(listening, authority, EtcdConfig.of(List.of()));
    }
  }

  private final Loop loop;
  private final Store store;
  private final PeriodicTasks tasks;
  private final Server server;
  private final ClusterAccess admin;

  private ApiServer(Environment environment, Config config, Loop loop, Store store) {
    this.loop = loop;
    this.store = store;
    CertificateAuthority authority = config.authority();
    RandomGenerator random = environment.random("apiserver");
    ServiceAllocator addresses = new ServiceAllocator(store, loop, random);
    RestStorage storage =
        new RestStorage(
            AdmissionChain.standard(store.caches(), loop, random),
            new Registry(store, addresses),
            loop,
            random);
    ServiceAccountTokens tokens =
        new ServiceAccountTokens(store.caches(), loop, authority.secret());
    ApiHandler handler =
        new ApiHandler(
            Authenticator.union(
                List.of(Authenticator.CERTIFICATES, Authenticator.bearerTokens(tokens::bearer))),
            Authorizer.union(
                List.of(Authorizer.PRIVILEGED_GROUP, Authorizer.ALL_BUT_IMPERSONATION)),
            new Router(store, storage, tokens, loop));
    server =
        loop.await(
            () ->
                BootstrapObjects.ensureAll(storage, store.caches())
                    .compose(ensured -> open(environment, config, handler, loop)));
    tasks = new PeriodicTasks(loop);
    loop.run(
        () -> {
          tasks.repeat(Duration.ofMillis(500), new EventExpiry(store, loop)::sweep);
          tasks.repeat(
              Duration.ofMillis(500), () -> CustomResourceFinalizer.sweep(storage, store.caches()));
          tasks.repeat(
              Duration.ofMinutes(1),
              () ->
                  store
                      .catchUp()
                      .compose(current -> addresses.repair())
                      .compose(repaired -> BootstrapObjects.ensureAll(storage, store.caches())));
        });
    admin =
        ClusterAccess.of(
            server.address(),
            config.listening() == null ? null : authority.trust(),
            Credentials.of(authority.client("admin", List.of(User.MASTERS))));
  }

  /** Blocks until the server answers. */
  public static ApiServer start(Environment environment, Config config) {
    Loop loop = environment.newServerLoop();
    Store store =
        config.etcd().servers().isEmpty() ? new MemoryStore() : EtcdStore.open(config.etcd(), loop);
    try {
      return new ApiServer(environment, config, loop, store);
    } catch (RuntimeException e) {
      store.close();
      throw e;
    }
  }

  /** The same on a store in memory, which may be one that an earlier server has left. */
  public static ApiServer start(Environment environment, Config config, Store store) {
    return new ApiServer(environment, config, environment.newServerLoop(), store);
  }

  private static Future<Server> open(
      Environment environment, Config config, RequestHandler handler, Loop loop) {
    CertificateAuthority authority = config.authority();
    return config.listening() == null
        ? succeededFuture(environment.serve(handler, loop, authority.trust()))
        : environment.listen(
            handler, loop, config.listening().secure(authority, authority.trust()));
  }

  /** An administrator's access. */
  public ClusterAccess admin() {
    return admin;
  }

  @Override
  public void close() {
    loop.await(
        () -> {
          tasks.stop();
          return server.stop();
        });
    store.close();
  }
}
