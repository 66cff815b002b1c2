package io.hollowmark.apiserver.authorization;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Strings;
import io.hollowmark.apiserver.request.User;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.runtime.http.Request;
import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Lets a caller act as the user that its Impersonate headers describe. */
public final class Impersonation {
  private static final String EXTRA_PREFIX = "impersonate-extra-";
  private static final String AUTHENTICATION = "authentication.k8s.io";

  private Impersonation() {}

  /** Whom the request acts as. Throws unless the authorizer lets the sender take on each part. */
  public static User actingUser(User sender, Request request, Authorizer authorizer) {
    String name = Strings.nullToEmpty(request.header("impersonate-user"));
    if (name.isEmpty()) {
      if (request.headers().anyStartsWith("impersonate-")) {
        throw new BadInput("a group, uid or extra cannot be impersonated without a user");
      }
      return sender;
    }
    authorizer.require(
        User.serviceAccount(name)
            .map(
                account ->
                    Attributes.ofResource(
                        sender,
                        "impersonate",
                        "",
                        "serviceaccounts",
                        account.namespace(),
                        account.name()))
            .orElseGet(() -> impersonate(sender, "", "users", name)));
    List<String> groups = request.headers().all("impersonate-group");
    groups.forEach(group -> authorizer.require(impersonate(sender, "", "groups", group)));
    Map<String, List<String>> extra = new LinkedHashMap<>();
    for (Map.Entry<String, String> header : request.headers().entries()) {
      if (header.getKey().startsWith(EXTRA_PREFIX)) {
        String key = extraKey(header.getKey());
        authorizer.require(
            impersonate(sender, AUTHENTICATION, "userextras/" + key, header.getValue()));
        extra.computeIfAbsent(key, unused -> new ArrayList<>()).add(header.getValue());
      }
    }
    String uid = Strings.nullToEmpty(request.header("impersonate-uid"));
    if (!uid.isEmpty()) {
      authorizer.require(impersonate(sender, AUTHENTICATION, "uids", uid));
    }
    return new User(name, groups.isEmpty() ? User.impliedGroups(name) : groups, uid, extra)
        .authenticated();
  }

  private static Attributes impersonate(User sender, String group, String resource, String name) {
    return Attributes.ofResource(sender, "impersonate", group, resource, "", name);
  }

  private static String extraKey(String header) {
    try {
      return URLDecoder.decode(header.substring(EXTRA_PREFIX.length()).replace("+", "%2B"), UTF_8);
    } catch (IllegalArgumentException e) {
      throw new BadInput("the name of the header " + header + " cannot be decoded", e);
    }
  }
}
