package io.hollowmark.apiserver.authorization;

import io.hollowmark.apiserver.request.User;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.runtime.http.Request;
import java.util.List;

/** Lets a caller act as the user and groups that its Impersonate headers name. */
public final class Impersonation {
  static final String VERB = "impersonate";

  private Impersonation() {}

  /** Whom the request acts as. Throws unless the authorizer lets the sender do so. */
  public static User actingUser(User sender, Request request, Authorizer authorizer) {
    String user = request.header("impersonate-user");
    if (user == null) {
      if (request.header("impersonate-group") != null) {
        throw new BadInput("a group cannot be impersonated without a user");
      }
      return sender;
    }
    List<String> groups = request.headers().all("impersonate-group");
    authorizer.require(new Attributes(sender, VERB, "", "users", "", "", user, ""));
    groups.forEach(
        group -> authorizer.require(new Attributes(sender, VERB, "", "groups", "", "", group, "")));
    return groups.isEmpty() ? User.named(user) : new User(user, groups);
  }
}
