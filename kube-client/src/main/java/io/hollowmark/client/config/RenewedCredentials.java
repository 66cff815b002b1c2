package io.hollowmark.client.config;

import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Loop;
import java.time.Instant;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Fetches credentials off the loops, and again once they expire or are rejected. */
final class RenewedCredentials implements CredentialSource {
  /**
   * @param expiry gives the time at which they expire, from the time of their first use
   */
  record Grant(Credentials credentials, UnaryOperator<Instant> expiry) {}

  private final Supplier<Grant> fetch;
  private Grant grant;
  private @Nullable Instant expires;
  private @Nullable Future<Credentials> renewal;

  /** Fetches the first at once, so that a mistake shows at the start. */
  RenewedCredentials(Supplier<Grant> fetch) {
    this.fetch = fetch;
    grant = fetch.get();
  }

  @Override
  public synchronized Future<Credentials> current(Loop loop) {
    if (expires == null) {
      expires = grant.expiry().apply(loop.now());
    }
    if (loop.now().isBefore(expires)) {
      return Future.succeededFuture(grant.credentials());
    }
    if (renewal == null || renewal.isComplete()) {
      renewal = loop.offload(this::renew);
    }
    return loop.adopt(renewal);
  }

  @Override
  public synchronized Credentials latest() {
    return grant.credentials();
  }

  @Override
  public synchronized void rejected(Credentials credentials) {
    if (credentials.equals(grant.credentials())) {
      expires = Instant.MIN;
    }
  }

  private Credentials renew() {
    Grant fetched = fetch.get();
    synchronized (this) {
      grant = fetched;
      expires = null;
    }
    return fetched.credentials();
  }
}
