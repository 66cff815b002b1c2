package io.hollowmark.kube.config;

import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** Fetches credentials on a thread of its own, and again once they expire or are rejected. */
final class RenewedCredentials implements CredentialSource {
  record Grant(Credentials credentials, Instant expires) {}

  private final Supplier<Grant> fetch;
  private final Supplier<Instant> clock;
  private CompletableFuture<Credentials> current;
  private Instant expires;

  /** Fetches the first at once, so that a mistake shows at the start. */
  RenewedCredentials(Supplier<Grant> fetch, Supplier<Instant> clock) {
    this.fetch = fetch;
    this.clock = clock;
    Grant first = fetch.get();
    current = first.credentials().current();
    expires = first.expires();
  }

  @Override
  public synchronized CompletableFuture<Credentials> current() {
    if (current.isDone() && !clock.get().isBefore(expires)) {
      current =
          CompletableFuture.supplyAsync(
              this::renew,
              task -> {
                Thread thread = new Thread(task, "credentials");
                thread.setDaemon(true);
                thread.start();
              });
    }
    return current;
  }

  @Override
  public synchronized void rejected(Credentials credentials) {
    if (!current.isCompletedExceptionally() && credentials.equals(current.getNow(null))) {
      expires = Instant.MIN;
    }
  }

  private Credentials renew() {
    Grant grant = fetch.get();
    synchronized (this) {
      expires = grant.expires();
    }
    return grant.credentials();
  }
}
