package io.hollowmark.front;

import io.hollowmark.kube.client.ApiException;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.pki.Subject;
import io.hollowmark.runtime.http.Request;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Knows callers by their client certificate or bearer token. Confined to its server's loop. */
public final class Authenticator {
  private static final String BEARER = "Bearer ";

  private final Function<String, Optional<Caller>> tokens;

  public Authenticator(Function<String, Optional<Caller>> tokens) {
    this.tokens = tokens;
  }

  /**
   * Whom the request acts as. Refuses an anonymous caller, and impersonation by anyone but an
   * administrator.
   */
  public Caller caller(Request request) {
    Caller sender =
        sender(request).orElseThrow(() -> new ApiException(401, "Unauthorized", "Unauthorized"));
    String user = request.header("impersonate-user");
    if (user == null) {
      if (request.header("impersonate-group") != null) {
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
    List<String> groups = request.headers().all("impersonate-group");
    return groups.isEmpty() ? Caller.named(user) : new Caller(user, groups);
  }

  /** Whose credentials the request carries; empty for an anonymous one. */
  public Optional<Caller> sender(Request request) {
    Subject peer = request.peer();
    return peer == null
        ? byToken(request.header("authorization"))
        : Optional.of(new Caller(peer.commonName(), peer.organizations()));
  }

  private Optional<Caller> byToken(@Nullable String header) {
    return header != null && header.regionMatches(true, 0, BEARER, 0, BEARER.length())
        ? tokens.apply(header.substring(BEARER.length()).strip())
        : Optional.empty();
  }
}
