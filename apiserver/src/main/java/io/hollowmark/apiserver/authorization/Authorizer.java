package io.hollowmark.apiserver.authorization;

import io.hollowmark.apiserver.request.User;
import io.hollowmark.k8s.authorization.v1.SubjectRulesReviewStatus;
import java.util.List;

/**
 * One source of permissions. It runs on the server's loop for every request, so it must not block.
 */
@FunctionalInterface
public interface Authorizer {
  /** Members of {@code system:masters} may do everything. */
  Authorizer PRIVILEGED_GROUP =
      attributes ->
          attributes.user().groups().contains(User.MASTERS) ? Decision.ALLOW : Decision.NO_OPINION;

  Decision authorize(Attributes attributes);

  /** Adds what the user may do in the namespace, for {@code kubectl auth can-i --list}. */
  default void listRules(User user, String namespace, SubjectRulesReviewStatus.Builder rules) {}

  /** Throws the 403 unless it allows the request. */
  default void require(Attributes attributes) {
    Decision decision = authorize(attributes);
    if (!decision.allowed()) {
      throw attributes.forbidden(decision.reason());
    }
  }

  static Authorizer alwaysAllow() {
    return new Authorizer() {
      @Override
      public Decision authorize(Attributes attributes) {
        return Decision.ALLOW;
      }

      @Override
      public void listRules(User user, String namespace, SubjectRulesReviewStatus.Builder rules) {
        rules.addResourceRulesBuilder().addVerbs("*").addApiGroups("*").addResources("*");
        rules.addNonResourceRulesBuilder().addVerbs("*").addNonResourceURLs("*");
      }
    };
  }

  /** Allows what any of them allows. A refusal has the reasons of all. */
  static Authorizer union(List<Authorizer> authorizers) {
    return new Authorizer() {
      @Override
      public Decision authorize(Attributes attributes) {
        String reasons = "";
        for (Authorizer each : authorizers) {
          Decision decision = each.authorize(attributes);
          if (decision.allowed()) {
            return decision;
          }
          if (!decision.reason().isEmpty()) {
            reasons = reasons.isEmpty() ? decision.reason() : reasons + "\n" + decision.reason();
          }
        }
        return Decision.noOpinion(reasons);
      }

      @Override
      public void listRules(User user, String namespace, SubjectRulesReviewStatus.Builder rules) {
        authorizers.forEach(each -> each.listRules(user, namespace, rules));
      }
    };
  }
}
