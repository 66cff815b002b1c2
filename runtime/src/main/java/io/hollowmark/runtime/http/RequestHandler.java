package io.hollowmark.runtime.http;

/** Answers requests: a server, a proxy, or a connection to one. Confined to one loop. */
@FunctionalInterface
public interface RequestHandler {
  /** May answer before it returns. It writes nothing once the exchange is cancelled. */
  Exchange handle(Request request, ResponseWriter response);
}
