package io.hollowmark.front;

import io.hollowmark.kube.client.ApiException;
import io.hollowmark.kube.failure.BadInput;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.http.HttpServerRequest;
import java.security.cert.Certificate;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.WeakHashMap;
import java.util.function.Function;
import javax.net.ssl.SSLPeerUnverifiedException;
import org.jspecify.annotations.Nullable;

/** Knows callers by their client certificate or bearer token. Confined to its server's loop. */
public final class Authenticator {
  private static final String BEARER = "Bearer ";

  private final Function<String, Optional<Caller>> tokens;
  private final Map<HttpConnection, Optional<Caller>> certified = new WeakHashMap<>();

  public Authenticator(Function<String, Optional<Caller>> tokens) {
    this.tokens = tokens;
  }

  /**
   * Whom the request acts as. Refuses an anonymous caller, and impersonation by anyone but an
   * administrator.
   */
  public Caller caller(HttpServerRequest request) {
    Caller sender =
        sender(request).orElseThrow(() -> new ApiException(401, "Unauthorized", "Unauthorized"));
    String user = request.getHeader("impersonate-user");
    if (user == null) {
      if (request.headers().contains("impersonate-group")) {
        throw new BadInput("a group cannot be impersonated without a user");
      }
      return sender;
    }
    if (!sender.groups().contains(Caller.ADMINISTRATORS)) {
      throw new ApiException(
          403,
          "Forbidden",
          "users \"%s\" is forbidden: User \"%s\" cannot impersonate resource \"users\" in API group \"\" at the cluster scope"
              .formatted(user, sender.user()));
    }
    List<String> groups = request.headers().getAll("impersonate-group");
    return groups.isEmpty() ? Caller.named(user) : new Caller(user, groups);
  }

  /** Whose credentials the request carries; empty for an anonymous one. */
  public Optional<Caller> sender(HttpServerRequest request) {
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
      List<Certificate> chain = connection.peerCertificates();
      return chain == null || chain.isEmpty()
          ? Optional.empty()
          : Optional.of(Caller.of((X509Certificate) chain.get(0)));
    } catch (SSLPeerUnverifiedException none) {
      return Optional.empty();
    }
  }
}
