package io.hollowmark.runtime.direct;

import io.hollowmark.runtime.http.Connection;
import io.hollowmark.runtime.http.Exchange;
import io.hollowmark.runtime.http.Request;
import io.hollowmark.runtime.http.ResponseWriter;
import io.hollowmark.runtime.loop.Loop;
import io.hollowmark.runtime.pki.Identity;
import io.hollowmark.runtime.pki.Subject;
import java.time.Duration;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A connection that is no more than a way to find its server. Confined to its loop. */
final class DirectConnection implements Connection {
  final Loop loop;
  final Duration oneWay;
  private final Supplier<@Nullable DirectServer> lookUp;
  private final @Nullable Identity identity;
  private final OpenCalls<DirectExchange> open = new OpenCalls<>();
  private @Nullable DirectServer verifiedBy;
  private @Nullable Subject peer;
  private boolean closed;

  DirectConnection(
      Supplier<@Nullable DirectServer> lookUp,
      @Nullable Identity identity,
      Loop loop,
      Duration oneWay) {
    this.lookUp = lookUp;
    this.identity = identity;
    this.loop = loop;
    this.oneWay = oneWay;
  }

  @Override
  public Exchange handle(Request request, ResponseWriter response) {
    DirectExchange exchange = new DirectExchange(this, response);
    open.add(exchange.place);
    DirectServer server = lookUp.get();
    if (closed || server == null) {
      exchange.failSoon(closed ? "the client is closed" : "Connection refused");
    } else if (!verify(server)) {
      exchange.failSoon("the server does not trust the client's certificate");
    } else {
      exchange.start(
          server,
          new Request(request.method(), request.uri(), request.headers(), request.body(), peer));
    }
    return exchange;
  }

  @Override
  public void close() {
    closed = true;
    open.copy().forEach(exchange -> exchange.failSoon("the client is closed"));
  }

  /** Stands for the TLS handshake, once for each server. */
  private boolean verify(DirectServer server) {
    if (identity != null && verifiedBy != server) {
      if (!server.clients.accepts(identity)) {
        return false;
      }
      peer = identity.subject();
      verifiedBy = server;
    }
    return true;
  }
}
