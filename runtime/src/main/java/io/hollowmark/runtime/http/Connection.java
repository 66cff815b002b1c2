package io.hollowmark.runtime.http;

/**
 * The way to one server, with one client certificate or none. It never answers before {@code
 * handle} has returned, and aborts a response with an {@link IOException} that says why.
 */
public interface Connection extends RequestHandler {
  /** Requests that are under way, and later ones, are aborted. */
  void close();
}
