package io.hollowmark.runtime.http;

import io.hollowmark.runtime.loop.Future;
import java.net.URI;

/** A handler that is being served. */
public interface Server {
  URI address();

  /** Aborts the requests that are under way. Call it on the server's loop. */
  Future<Void> stop();
}
