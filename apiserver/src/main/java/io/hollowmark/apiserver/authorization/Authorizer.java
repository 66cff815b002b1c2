package io.hollowmark.apiserver.authorization;

import com.google.common.collect.Iterables;
import io.hollowmark.apiserver.request.User;
import java.util.List;

/**
 * One source of permissions. It runs on the server's loop for every request, so it must not block.
 */
@FunctionalInterface
public interface Authorizer {
  /** Members of {@code system:masters} may do everything. */
  Authorizer PRIVILEGED_GROUP = attributes -> attributes.user().groups().contains(User.MASTERS);

  /** Every caller may do everything but act as another. */
  Authorizer ALL_BUT_IMPERSONATION = attributes -> !attributes.verb().equals(Impersonation.VERB);

  /** False leaves the decision to the next authorizer. */
  boolean allows(Attributes attributes);

  /** Throws the 403 unless it allows the request. */
  default void require(Attributes attributes) {
    if (!allows(attributes)) {
      throw attributes.forbidden();
    }
  }

  /** Allows what any of them allows. */
  static Authorizer union(List<Authorizer> authorizers) {
    return attributes -> Iterables.any(authorizers, each -> each.allows(attributes));
  }
}
