package io.hollowmark.runtime.direct;

import io.hollowmark.runtime.http.Request;
import io.hollowmark.runtime.http.RequestHandler;
import io.hollowmark.runtime.http.Server;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Loop;
import io.hollowmark.runtime.pki.Trust;
import java.net.URI;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** A handler that takes direct calls. Confined to its loop, but for what is final. */
final class DirectServer implements Server {
  final Loop loop;
  final Trust clients;
  private final URI address;
  private final RequestHandler handler;
  private final Runnable unregister;
  private final Set<DirectExchange.ServerEnd> open = new LinkedHashSet<>();
  private boolean stopped;

  DirectServer(URI address, RequestHandler handler, Loop loop, Trust clients, Runnable unregister) {
    this.address = address;
    this.handler = handler;
    this.loop = loop;
    this.clients = clients;
    this.unregister = unregister;
  }

  @Override
  public URI address() {
    return address;
  }

  @Override
  public Future<Void> stop() {
    if (!stopped) {
      stopped = true;
      unregister.run();
      List.copyOf(open).forEach(DirectExchange.ServerEnd::hangUp);
    }
    return Future.succeededFuture();
  }

  void accept(Request request, DirectExchange.ServerEnd response) {
    if (stopped) {
      response.hangUp();
    } else if (response.handledBy(handler.handle(request, response))) {
      open.add(response);
    }
  }

  void forget(DirectExchange.ServerEnd response) {
    open.remove(response);
  }
}
