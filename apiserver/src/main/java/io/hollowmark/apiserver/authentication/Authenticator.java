package io.hollowmark.apiserver.authentication;

import io.hollowmark.apiserver.request.User;
import io.hollowmark.client.ApiException;
import io.hollowmark.runtime.http.Request;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Recognizes callers by one kind of credential. */
@FunctionalInterface
public interface Authenticator {
  /** Knows a caller by the client certificate that its connection has verified. */
  Authenticator CERTIFICATES =
      request ->
          Optional.ofNullable(request.peer())
              .map(peer -> new User(peer.commonName(), peer.organizations()));

  /** Empty if the request has no valid credential of this kind. */
  Optional<User> authenticate(Request request);

  /** Knows a caller by the token in its Authorization header. */
  static Authenticator bearerTokens(Function<String, Optional<User>> holderOf) {
    String scheme = "Bearer ";
    return request -> {
      String header = request.header("authorization");
      return header != null && header.regionMatches(true, 0, scheme, 0, scheme.length())
          ? holderOf.apply(header.substring(scheme.length()).strip())
          : Optional.empty();
    };
  }

  /** Asks each in turn, until one knows the caller. */
  static Authenticator union(List<Authenticator> authenticators) {
    return request -> {
      for (Authenticator each : authenticators) {
        Optional<User> caller = each.authenticate(request);
        if (caller.isPresent()) {
          return caller;
        }
      }
      return Optional.empty();
    };
  }

  static ApiException unauthorized() {
    return new ApiException(401, "Unauthorized", "Unauthorized");
  }
}
