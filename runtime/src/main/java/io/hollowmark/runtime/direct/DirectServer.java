package io.hollowmark.runtime.direct;

import io.hollowmark.runtime.http.Request;
import io.hollowmark.runtime.http.RequestHandler;
import io.hollowmark.runtime.http.Server;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Loop;
import io.hollowmark.runtime.pki.Trust;
import java.net.URI;

/** A handler that takes direct calls. Confined to its loop, but for what is final. */
final class DirectServer implements Server {
  final Loop loop;
  final Trust clients;
  private final URI address;
  private final RequestHandler handler;
  private final Runnable unregister;
  private final OpenCalls<DirectExchange.ServerEnd> open = new OpenCalls<>();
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
      open.copy().forEach(DirectExchange.ServerEnd::hangUp);
    }
    return Future.succeededFuture();
  }

  void accept(Request request, DirectExchange.ServerEnd response) {
    if (stopped) {
      response.hangUp();
    } else if (response.handledBy(handler.handle(request, response))) {
      open.add(response.place);
    }
  }
}
