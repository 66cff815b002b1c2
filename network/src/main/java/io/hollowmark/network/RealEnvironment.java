package io.hollowmark.network;

import com.google.common.base.Suppliers;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.HolderIdentity;
import io.hollowmark.runtime.RandomStreams;
import io.hollowmark.runtime.Telemetry;
import io.hollowmark.runtime.direct.DirectServers;
import io.hollowmark.runtime.http.Connection;
import io.hollowmark.runtime.http.Endpoint;
import io.hollowmark.runtime.http.ListenOptions;
import io.hollowmark.runtime.http.RequestHandler;
import io.hollowmark.runtime.http.Server;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Loop;
import io.hollowmark.runtime.loop.Promise;
import io.hollowmark.runtime.pki.Trust;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpServer;
import io.vertx.core.net.JdkSSLEngineOptions;
import io.vertx.core.net.OpenSSLEngineOptions;
import io.vertx.core.net.SSLEngineOptions;
import java.net.URI;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** A few event-loop threads on the machine's clock, and the network. Safe for any thread. */
public final class RealEnvironment implements Environment {

  private final int threads = Math.min(8, Runtime.getRuntime().availableProcessors());

  /** Started at first use, which a simulated run never makes. */
  private @Nullable EventLoops loops;

  private final Supplier<HttpAgents> agents =
      Suppliers.memoize(() -> new HttpAgents(loops().vertx()));

  private final DirectServers servers = new DirectServers(Duration.ZERO);
  private final Telemetry telemetry = new Telemetry();
  private final SecureRandom seeds = new SecureRandom();

  /** BoringSSL where it loads, else the JDK's TLS. */
  static SSLEngineOptions tlsEngine() {
    return OpenSSLEngineOptions.isAvailable()
        ? new OpenSSLEngineOptions()
        : new JdkSSLEngineOptions();
  }

  @Override
  public Loop newLoop() {
    return loops().newLoop();
  }

  @Override
  public Loop newServerLoop() {
    return loops().newServerLoop();
  }

  @Override
  public @Nullable Loop currentLoop() {
    Context context = Vertx.currentContext();
    return context == null || !Context.isOnEventLoopThread() ? null : context.get(Loop.class);
  }

  @Override
  public int parallelism() {
    return threads;
  }

  @Override
  public RandomGenerator random(String name) {
    return RandomStreams.of(seeds.nextLong());
  }

  @Override
  public Connection connect(Endpoint endpoint, Loop loop) {
    return dials(endpoint.server())
        ? new HttpConnections(
            new Dialer(agents.get(), endpoint, Dialer::lookUp, loop), endpoint, loop)
        : servers.connect(endpoint, loop);
  }

  @Override
  public HolderIdentity newHolder() {
    return HolderIdentity.create();
  }

  @Override
  public boolean dials(URI server) {
    return !servers.has(server);
  }

  @Override
  public Server serve(RequestHandler handler, Loop loop, Trust clients) {
    return servers.add(handler, loop, clients);
  }

  @Override
  public Future<Server> listen(RequestHandler handler, Loop loop, ListenOptions options) {

    return HttpServerAdapter.listen(loops().vertx(), handler, options)
        .map(
            http ->
                new ListeningServer(
                    http,
                    servers.add(
                        options.addressAt(http.actualPort()), handler, loop, options.clients())));
  }

  @Override
  public Telemetry telemetry() {
    return telemetry;
  }

  @Override
  public synchronized void close() {
    if (loops != null) {
      loops.close();
    }
  }

  private synchronized EventLoops loops() {
    if (loops == null) {
      loops = new EventLoops(threads);
      // Loading BoringSSL takes a while, and a server has other things to prepare meanwhile.
      loops.vertx().executeBlocking(RealEnvironment::tlsEngine, false);
    }
    return loops;
  }

  private record ListeningServer(HttpServer http, Server direct) implements Server {
    @Override
    public URI address() {
      return direct.address();
    }

    @Override
    public Future<Void> stop() {
      Promise<Void> closed = Promise.promise();
      http.close().onComplete(closed::complete, closed::fail);
      return direct.stop().compose(stopped -> closed.future());
    }
  }
}
