package io.hollowmark.runtime.direct;

import io.hollowmark.runtime.http.Connection;
import io.hollowmark.runtime.http.Endpoint;
import io.hollowmark.runtime.http.RequestHandler;
import io.hollowmark.runtime.http.Server;
import io.hollowmark.runtime.loop.Loop;
import io.hollowmark.runtime.pki.Trust;
import java.net.URI;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** The servers of one environment, by address. Safe for any thread. */
public final class DirectServers {
  /** RFC 6761 keeps this domain free of hosts. */
  private static final String UNLISTED = ".invalid";

  private final Map<URI, DirectServer> servers = new ConcurrentHashMap<>();
  private final AtomicInteger unlisted = new AtomicInteger();
  private final Duration oneWay;

  /**
   * @param oneWay how long a request takes to its server, and each part of a response back
   */
  public DirectServers(Duration oneWay) {
    this.oneWay = oneWay;
  }

  /** Gives the handler an address that no socket has. */
  public Server add(RequestHandler handler, Loop loop, Trust clients) {
    return add(
        URI.create("https://embedded-" + unlisted.incrementAndGet() + UNLISTED),
        handler,
        loop,
        clients);
  }

  public Server add(URI address, RequestHandler handler, Loop loop, Trust clients) {
    DirectServer server =
        new DirectServer(address, handler, loop, clients, () -> servers.remove(address));
    servers.put(address, server);
    return server;
  }

  /** Whether a server here has the address, or no socket can have it. */
  public boolean has(URI address) {
    return servers.containsKey(address) || String.valueOf(address.getHost()).endsWith(UNLISTED);
  }

  /** Each request goes to the server that has the address at that time. */
  public Connection connect(Endpoint endpoint, Loop loop) {
    return new DirectConnection(
        () -> servers.get(endpoint.server()), endpoint.identity(), loop, oneWay);
  }
}
