package io.hollowmark.node.audit;

import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.HolderIdentity;
import io.hollowmark.runtime.Telemetry;
import io.hollowmark.runtime.http.Connection;
import io.hollowmark.runtime.http.Endpoint;
import io.hollowmark.runtime.http.ListenOptions;
import io.hollowmark.runtime.http.RequestHandler;
import io.hollowmark.runtime.http.Server;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Loop;
import io.hollowmark.runtime.pki.Trust;
import java.net.URI;
import java.util.random.RandomGenerator;

/** Passes every call on, so that a subclass can change a few. */
public abstract class ForwardingEnvironment implements Environment {
  private final Environment next;

  protected ForwardingEnvironment(Environment next) {
    this.next = next;
  }

  @Override
  public Loop newLoop() {
    return next.newLoop();
  }

  @Override
  public Loop newServerLoop() {
    return next.newServerLoop();
  }

  @Override
  public Loop currentLoop() {
    return next.currentLoop();
  }

  @Override
  public int parallelism() {
    return next.parallelism();
  }

  @Override
  public RandomGenerator random(String name) {
    return next.random(name);
  }

  @Override
  public Connection connect(Endpoint endpoint, Loop loop) {
    return next.connect(endpoint, loop);
  }

  @Override
  public HolderIdentity newHolder() {
    return next.newHolder();
  }

  @Override
  public boolean dials(URI server) {
    return next.dials(server);
  }

  @Override
  public Server serve(RequestHandler handler, Loop loop, Trust clients) {
    return next.serve(handler, loop, clients);
  }

  @Override
  public Future<Server> listen(RequestHandler handler, Loop loop, ListenOptions options) {
    return next.listen(handler, loop, options);
  }

  @Override
  public Telemetry telemetry() {
    return next.telemetry();
  }

  @Override
  public void close() {
    next.close();
  }
}
