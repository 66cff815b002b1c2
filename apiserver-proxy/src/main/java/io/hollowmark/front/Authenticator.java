package io.hollowmark.front;

import io.vertx.core.http.HttpConnection;
import io.vertx.core.http.HttpServerRequest;
import java.security.cert.X509Certificate;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import javax.net.ssl.SSLPeerUnverifiedException;
import org.jspecify.annotations.Nullable;

/** Knows callers by their client certificate or bearer token. Confined to its server's loop. */
public final class Authenticator {
  private static final String BEARER = "Bearer ";

  private final Function<String, Optional<Caller>> tokens;
  private final Map<HttpConnection, Optional<Caller>> certified = new java.util.WeakHashMap<>();

  public Authenticator(Function<String, Optional<Caller>> tokens) {
    this.tokens = tokens;
  }

  /** Empty for an anonymous caller. */
  public Optional<Caller> caller(HttpServerRequest request) {
    return certified
        .computeIfAbsent(request.connection(), Authenticator::byCertificate)
        .or(() -> byToken(request.getHeader("authorization")));
  }

  private Optional<Caller> byToken(@Nullable String header) {
    return header != null && header.regionMatches(true, 0, BEARER, 0, BEARER.length())
        ? tokens.apply(header.substring(BEARER.length()).strip())
        : Optional.empty();
  }

  private static Optional<Caller> byCertificate(HttpConnection connection) {
    try {
      return Optional.of(Caller.of((X509Certificate) connection.peerCertificates().get(0)));
    } catch (SSLPeerUnverifiedException none) {
      return Optional.empty();
    }
  }
}
