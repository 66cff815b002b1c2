package io.hollowmark.client.config;

import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Loop;

/** Credentials that may change over time. Safe for any thread, and never blocks. */
public interface CredentialSource {
  /** Renews them first if they have expired. Call it on the loop, where it answers. */
  Future<Credentials> current(Loop loop);

  /** The last that were obtained, which may have expired. */
  Credentials latest();

  /** The server answered 401 to these. */
  default void rejected(Credentials credentials) {}
}
