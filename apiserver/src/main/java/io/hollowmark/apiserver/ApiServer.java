package io.hollowmark.apiserver;

import static io.hollowmark.runtime.loop.Future.succeededFuture;

import io.hollowmark.apiserver.admission.AdmissionPlugin;
import io.hollowmark.apiserver.admission.dynamic.WebhookClient;
import io.hollowmark.apiserver.authorization.AuthorizationMode;
import io.hollowmark.apiserver.builtin.BuiltIn;
import io.hollowmark.apiserver.kubelet.Kubelets;
import io.hollowmark.apiserver.maintenance.BootstrapObjects;
import io.hollowmark.apiserver.maintenance.CustomResourceFinalizer;
import io.hollowmark.apiserver.maintenance.EventExpiry;
import io.hollowmark.apiserver.maintenance.PeriodicTasks;
import io.hollowmark.apiserver.registry.Registry;
import io.hollowmark.apiserver.registry.ServiceAllocator;
import io.hollowmark.apiserver.request.Listening;
import io.hollowmark.apiserver.request.User;
import io.hollowmark.apiserver.request.WebSocketWatch;
import io.hollowmark.apiserver.storage.MemoryStore;
import io.hollowmark.apiserver.storage.Store;
import io.hollowmark.apiserver.storage.etcd.EtcdConfig;
import io.hollowmark.apiserver.storage.etcd.EtcdStore;
import io.hollowmark.apiserver.write.RestStorage;
import io.hollowmark.client.config.ClusterAccess;
import io.hollowmark.client.config.Credentials;
import io.hollowmark.client.config.Pem;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.http.RequestHandler;
import io.hollowmark.runtime.http.Server;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Loop;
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
   * @param storageDelay what each item of a collection takes to delete, since upstream deletes them
   *     one by one
   */
  public record Config(
      @Nullable Listening listening,
      CertificateAuthority authority,
      EtcdConfig etcd,
      AuthorizationMode authorization,
      Duration storageDelay) {
    public Config(
        @Nullable Listening listening,
        CertificateAuthority authority,
        EtcdConfig etcd,
        AuthorizationMode authorization) {
      this(listening, authority, etcd, authorization, Duration.ZERO);
    }

    /** Keeps its objects in memory, and authorizes by Node and RBAC. */
    public Config(@Nullable Listening listening, CertificateAuthority authority) {
      this(listening, authority, EtcdConfig.of(List.of()), AuthorizationMode.NODE_RBAC);
    }

    public Config with(AuthorizationMode mode) {
      return new Config(listening, authority, etcd, mode, storageDelay);
    }

    public Config withStorageDelay(Duration delay) {
      return new Config(listening, authority, etcd, authorization, delay);
    }
  }

  private final Loop loop;
  private final Store store;
  private final PeriodicTasks tasks;
  private final Server server;
  private final WebhookClient webhooks;
  private final ClusterAccess admin;
  private volatile Kubelets kubelets = (node, caller) -> null;

  private ApiServer(
      Environment environment, Config config, Loop loop, Store store, List<AdmissionPlugin> first) {
    this.loop = loop;
    this.store = store;
    CertificateAuthority authority = config.authority();
    if (config.listening() != null) {
      // The first signature takes as long as all that follows.
      loop.execute(() -> loop.offload(authority.identity()::certificate));
    }
    RandomGenerator random = environment.random("apiserver");
    ServiceAllocator addresses = new ServiceAllocator(store, loop, random);
    RequestPipeline pipeline =
        new RequestPipeline(
            environment,
            config,
            store,
            new Registry(store, addresses),
            first,
            (node, caller) -> kubelets.connect(node, caller),
            loop,
            random);
    RestStorage storage = pipeline.storage();
    webhooks = pipeline.webhooks();
    server =
        loop.await(
            () ->
                BootstrapObjects.ensureAll(storage, store.caches())
                    .compose(ensured -> BootstrapObjects.ensureRoles(storage, store.caches()))
                    .compose(ensured -> publishAuthority(config, storage))
                    .compose(published -> open(environment, config, pipeline.handler(), loop))
                    .onSuccess(opened -> pipeline.tokens().servedAt(opened.address())));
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
                      .compose(repaired -> BootstrapObjects.ensureAll(storage, store.caches()))
                      .compose(ensured -> publishAuthority(config, storage)));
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
        config.etcd().servers().isEmpty()
            ? new MemoryStore()
            : EtcdStore.open(config.etcd(), loop, BuiltIn::selectable);
    try {
      return new ApiServer(environment, config, loop, store, List.of());
    } catch (RuntimeException e) {
      store.close();
      throw e;
    }
  }

  /** The same on a store in memory, which may be one that an earlier server has left. */
  public static ApiServer start(Environment environment, Config config, Store store) {
    return start(environment, config, store, List.of());
  }

  /** The same with admission plugins that run before the server's own. */
  public static ApiServer start(
      Environment environment, Config config, Store store, List<AdmissionPlugin> first) {
    return new ApiServer(environment, config, environment.newServerLoop(), store, first);
  }

  /** Without a socket, no certificate has been signed and no other server could use one. */
  private Future<Void> publishAuthority(Config config, RestStorage storage) {
    return config.listening() == null
        ? succeededFuture()
        : BootstrapObjects.ensureClientAuthority(
            storage, store.caches(), Pem.of(config.authority().trust()));
  }

  private static Future<Server> open(
      Environment environment, Config config, RequestHandler handler, Loop loop) {
    CertificateAuthority authority = config.authority();
    return config.listening() == null
        ? succeededFuture(environment.serve(handler, loop, authority.trust()))
        : environment.listen(
            WebSocketWatch.around(handler),
            loop,
            config.listening().secure(authority, authority.trust()));
  }

  /** Gives it the kubelets from which it gets logs and metrics. */
  public void reach(Kubelets ofThisProcess) {
    kubelets = ofThisProcess;
  }

  /** An administrator's access. */
  public ClusterAccess admin() {
    return admin;
  }

  /** The webhooks behind Services that it has assumed to allow a write. Blocks. */
  public List<String> assumedWebhooks() {
    return loop.await(() -> succeededFuture(webhooks.assumed()));
  }

  @Override
  public void close() {
    loop.await(
        () -> {
          tasks.stop();
          webhooks.close();
          return server.stop();
        });
    store.close();
  }
}
