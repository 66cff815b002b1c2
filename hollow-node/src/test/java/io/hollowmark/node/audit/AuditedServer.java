package io.hollowmark.node.audit;

import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import com.google.protobuf.Message;
import io.hollowmark.apiserver.ApiServer;
import io.hollowmark.apiserver.storage.MemoryStore;
import io.hollowmark.apiserver.storage.SelectionPredicate;
import io.hollowmark.apiserver.storage.WatchCaches;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.Call;
import io.hollowmark.client.Query;
import io.hollowmark.client.config.ClusterAccess;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.http.RequestHandler;
import io.hollowmark.runtime.http.Server;
import io.hollowmark.runtime.loop.Loop;
import io.hollowmark.runtime.pki.CertificateAuthority;
import io.hollowmark.runtime.pki.Trust;
import io.hollowmark.runtime.simulation.Simulation;
import java.net.URI;
import java.util.List;

/**
 * The embedded API server with two addresses. Requests to {@link #access} pass a {@link
 * FaultFilter}, which logs them and fails them as it is told. The test's own calls go straight to
 * the server, and take no time.
 */
public final class AuditedServer {
  private final MemoryStore store = new MemoryStore();
  private final ApiServer server;
  private final ApiClient admin;
  private FaultFilter filter;
  private URI filtered;

  /** The simulation should have no delay of its own, since the filter adds one. */
  public AuditedServer(Simulation simulation, CertificateAuthority authority) {
    Environment filtering =
        new ForwardingEnvironment(simulation) {
          @Override
          public Server serve(RequestHandler handler, Loop loop, Trust clients) {
            filter = new FaultFilter(handler, loop);
            filtered = super.serve(filter, loop, clients).address();
            return super.serve(handler, loop, clients);
          }
        };
    server = ApiServer.start(filtering, new ApiServer.Config(null, authority), store);
    admin = ApiClient.connect(simulation, server.admin(), "test");
  }

  /** An administrator's access through the filter. */
  public ClusterAccess access() {
    return ClusterAccess.of(filtered, null, server.admin().credentials());
  }

  /** A client that is neither logged nor disturbed. */
  public ApiClient admin() {
    return admin;
  }

  public FaultFilter faults() {
    return filter;
  }

  /** What came through the filter, oldest first. A test may clear it. */
  public List<AuditEvent> log() {
    return filter.log();
  }

  public <T extends Message> List<T> all(Kind<T> kind) {
    return admin.loop().await(() -> admin.list(kind, Query.ALL));
  }

  public <T extends Message> T get(Kind<T> kind, String namespace, String name) {
    return admin.loop().await(() -> admin.get(kind, namespace, name));
  }

  public void perform(Call call) {
    admin.loop().await(() -> admin.send(call));
  }

  /** Resets every watch, and refuses connections. */
  public void kill() {
    filter.setDown(true);
  }

  /** Comes back as a restarted server does: no watch can resume from an earlier version. */
  public void revive() {
    forgetHistory();
    filter.setDown(false);
  }

  /** Drops the watch caches' past changes, and keeps the built-in objects. */
  public void forgetHistory() {
    WatchCaches caches = store.caches();
    caches.replace(
        caches.revision(),
        Maps.toMap(
            Lists.transform(Kinds.stored(), Kind::resource),
            resource -> caches.of(resource).select(SelectionPredicate.in(""))));
  }
}
