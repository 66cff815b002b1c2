package io.hollowmark.apiserver.cel;

import io.hollowmark.apiserver.authorization.Attributes;
import io.hollowmark.apiserver.authorization.Authorizer;
import io.hollowmark.apiserver.authorization.Decision;
import io.hollowmark.apiserver.request.User;
import io.hollowmark.kube.select.Selector;
import java.util.function.BinaryOperator;

/** The value of the variable {@code authorizer}, and of each step from there to a check. */
public record AuthorizerValue(Authorizer authorizer, Attributes request) {
  public static AuthorizerValue of(Authorizer authorizer, User user) {
    return new AuthorizerValue(authorizer, Attributes.ofPath(user, "", ""));
  }

  /** Sets the part of the question that the CEL function of this name sets. */
  AuthorizerValue with(String part, String value) {
    BinaryOperator<String> pick = (name, current) -> name.equals(part) ? value : current;
    return new AuthorizerValue(
        authorizer,
        new Attributes(
            request.user(),
            pick.apply("verb", request.verb()),
            pick.apply("group", request.group()),
            pick.apply("resource", request.resource()),
            pick.apply("subresource", request.subresource()),
            pick.apply("namespace", request.namespace()),
            pick.apply("name", request.name()),
            part.equals("fieldSelector") ? Selector.parseFields(value) : request.fields(),
            pick.apply("path", request.path())));
  }

  AuthorizerValue asServiceAccount(String namespace, String account) {
    String name = User.SERVICE_ACCOUNT_PREFIX + namespace + ":" + account;
    return of(authorizer, new User(name, User.impliedGroups(name)));
  }

  Decision check(String verb) {
    return authorizer.authorize(with("verb", verb).request);
  }
}
