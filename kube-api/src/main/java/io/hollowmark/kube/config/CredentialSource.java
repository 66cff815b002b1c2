package io.hollowmark.kube.config;

import java.util.concurrent.CompletableFuture;

/** Credentials that may change over time. Safe for any thread, and never blocks. */
public interface CredentialSource {
  CompletableFuture<Credentials> current();

  /** The server answered 401 to these. */
  default void rejected(Credentials credentials) {}
}
