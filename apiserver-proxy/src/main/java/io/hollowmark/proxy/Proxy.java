package io.hollowmark.proxy;

import static io.hollowmark.runtime.Future.succeededFuture;

import io.hollowmark.apiserver.request.Listening;
import io.hollowmark.client.config.ClusterAccess;
import io.hollowmark.client.config.Credentials;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.Future;
import io.hollowmark.runtime.Loop;
import io.hollowmark.runtime.http.Server;
import io.hollowmark.runtime.pki.CertificateAuthority;
import io.hollowmark.runtime.pki.Trust;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A proxy inside this process. All its state belongs to one loop; any other thread may call it. */
public final class Proxy implements AutoCloseable {
  /**
   * How it meets its callers.
   *
   * @param listening null if only components of this process call it
   * @param authority signs its certificate, and is the secret behind its users' tokens
   * @param clients callers whose certificates these have signed are impersonated
   * @param seed decides which requests the faults strike
   */
  public record Front(
      @Nullable Listening listening,
      CertificateAuthority authority,
      Trust clients,
      long seed,
      MeterRegistry meters) {
    /** For the clients of its own authority, with meters of its own. */
    public static Front local(
        @Nullable Listening listening, CertificateAuthority authority, long seed) {
      return new Front(listening, authority, authority.trust(), seed, new SimpleMeterRegistry());
    }
  }

  private final Loop loop;
  private final @Nullable Trust trust;
  private final Callers callers;
  private final Map<String, Backend> backends = new LinkedHashMap<>();
  private final Traffic traffic;
  private final Dispatcher dispatcher;
  private final Server server;

  private Proxy(Environment environment, ProxyConfig config, Front front) {
    loop = environment.newServerLoop();
    trust = front.listening() == null ? null : front.authority().trust();
    callers = new Callers(config.users(), front.authority().secret());
    config
        .backends()
        .forEach(
            (name, access) -> backends.put(name, new Backend(name, access, environment, loop)));
    traffic = new Traffic(front.meters());
    Dispatcher requests =
        new Dispatcher(loop, callers, backends, config.routes(), traffic, front.seed());
    requests.setFaults(config.faults());
    dispatcher = requests;
    server =
        loop.await(
            () ->
                front.listening() == null
                    ? succeededFuture(environment.serve(requests, loop, front.clients()))
                    : environment.listen(
                        requests,
                        loop,
                        front.listening().secure(front.authority(), front.clients())));
  }

  /** Blocks until it listens. Backends are dialled at first use, so they need not be up. */
  public static Proxy start(Environment environment, ProxyConfig config, Front front) {
    return new Proxy(environment, config, front);
  }

  /** The way in that acts with each backend's rights, and may impersonate. */
  public ClusterAccess admin() {
    return access(Callers.ADMINISTRATOR);
  }

  /** The way in of one of the configured users. */
  public ClusterAccess access(String user) {
    return ClusterAccess.of(server.address(), trust, Credentials.ofToken(callers.token(user)));
  }

  /** Replaces the faults. Requests that are sent after the call meet the new ones. */
  public void setFaults(List<Fault> faults) {
    dispatcher.setFaults(faults);
  }

  /** Blocks, so it is not for a loop. */
  public List<Traffic.Row> traffic() {
    return loop.await(() -> Future.succeededFuture(traffic.rows()));
  }

  @Override
  public void close() {
    loop.await(
        () -> {
          backends.values().forEach(Backend::close);
          return server.stop();
        });
  }
}
