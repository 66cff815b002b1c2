package io.hollowmark.proxy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.base.CharMatcher;
import com.google.common.base.Strings;
import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import com.google.common.hash.Hashing;
import io.hollowmark.apiserver.authentication.Authenticator;
import io.hollowmark.apiserver.request.RequestInfo;
import io.hollowmark.apiserver.request.User;
import io.hollowmark.client.ApiException;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.runtime.http.Request;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Decides who a caller is, and as whom a backend sees it. The proxy's own users have tokens, so no
 * certificate can pass for one of them. Confined to the proxy's loop.
 */
final class CallerAuthenticator {
  static final String ADMINISTRATOR = "admin";

  private static final String IMPERSONATE = "impersonate-";

  /**
   * One caller.
   *
   * @param kind what it is counted as; there are few
   * @param impersonation headers for the backend; empty to act as the backend's own user
   * @param anonymous whether it must reach the backend without any credentials
   */
  record Caller(
      String user, String kind, List<Map.Entry<String, String>> impersonation, boolean anonymous) {}

  private static final Caller ANONYMOUS =
      new Caller("system:anonymous", "anonymous", List.of(), true);

  private final Map<String, String> tokens;
  private final Set<User> own = Sets.newIdentityHashSet();
  private final Authenticator authenticator;

  /** The tokens follow from the secret, so they last as long as it does. */
  CallerAuthenticator(List<String> users, byte[] secret) {
    tokens =
        Maps.toMap(
            Iterables.concat(List.of(ADMINISTRATOR), users),
            user -> Hashing.hmacSha256(secret).hashString("proxy user " + user, UTF_8).toString());
    tokens.keySet().forEach(user -> own.add(new User(user, List.of())));
    authenticator =
        Authenticator.union(
            List.of(Authenticator.CERTIFICATES, Authenticator.bearerTokens(this::holderOf)));
  }

  String token(String user) {
    return requireNonNull(tokens.get(user), user);
  }

  /**
   * Refuses an anonymous caller all but health and version, and impersonation by anyone but the
   * administrator.
   */
  Caller of(Request request) {
    User sender = authenticator.authenticate(request).orElse(null);
    if (sender == null || sender.name().isEmpty()) {
      if (request.method().equals("GET") && RequestInfo.isPublic(request.path())) {
        return ANONYMOUS;
      }
      throw Authenticator.unauthorized();
    }
    List<Map.Entry<String, String>> attributes = new ArrayList<>(0);
    for (Map.Entry<String, String> header : request.headers().entries()) {
      if (header.getKey().startsWith(IMPERSONATE)) {
        attributes.add(header);
      }
    }
    if (attributes.isEmpty()) {
      return own.contains(sender)
          ? new Caller(sender.name(), sender.name(), List.of(), false)
          : impersonated(sender);
    }
    if (!own.contains(sender) || !sender.name().equals(ADMINISTRATOR)) {
      throw new ApiException(
          403,
          "Forbidden",
          "User \""
              + sender.name()
              + "\" cannot impersonate: the proxy allows that only to its written kubeconfig");
    }
    String user = request.header("impersonate-user");
    if (Strings.isNullOrEmpty(user)) {
      throw new BadInput("impersonation needs the header Impersonate-User");
    }
    return new Caller(user, kind(user), attributes, false);
  }

  /** Whether a header says who the caller is, so that a backend must never get it as it came. */
  static boolean namesIdentity(String lowerCaseHeader) {
    return lowerCaseHeader.equals("authorization")
        || lowerCaseHeader.startsWith(IMPERSONATE)
        || lowerCaseHeader.startsWith("x-remote-");
  }

  private Optional<User> holderOf(String token) {
    byte[] given = token.getBytes(UTF_8);
    return own.stream()
        .filter(user -> MessageDigest.isEqual(given, token(user.name()).getBytes(UTF_8)))
        .findFirst();
  }

  private static Caller impersonated(User caller) {
    if (CharMatcher.javaIsoControl()
        .matchesAnyOf(caller.name() + String.join("", caller.groups()))) {
      throw new BadInput("the caller's name or groups cannot be written in a header");
    }
    List<Map.Entry<String, String>> headers = new ArrayList<>();
    headers.add(Map.entry("impersonate-user", caller.name()));
    caller.groups().forEach(group -> headers.add(Map.entry("impersonate-group", group)));
    return new Caller(caller.name(), kind(caller.name()), headers, false);
  }

  private static String kind(String user) {
    return user.startsWith("system:node:")
        ? "node"
        : user.startsWith("system:") ? "system" : "other";
  }
}
