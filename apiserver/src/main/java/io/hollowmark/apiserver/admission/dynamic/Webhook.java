package io.hollowmark.apiserver.admission.dynamic;

import com.google.common.base.Ascii;
import io.hollowmark.apiserver.admission.AdmissionRequest;
import io.hollowmark.apiserver.cel.AdmissionExpressions;
import io.hollowmark.apiserver.cel.EvaluationError;
import io.hollowmark.apiserver.cel.Expression;
import io.hollowmark.k8s.admissionregistration.v1.MatchResources;
import io.hollowmark.k8s.admissionregistration.v1.MutatingWebhook;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import java.util.List;
import java.util.Optional;

/**
 * One webhook of a configuration, of either kind.
 *
 * @param configuration such as {@code mutatingwebhookconfiguration/injector}
 */
record Webhook(
    String configuration, MutatingWebhook spec, MatchResources match, List<Expression> conditions) {
  static Webhook of(Kind<?> kind, ObjectMeta configuration, MutatingWebhook spec) {
    MatchResources.Builder match =
        MatchResources.newBuilder()
            .setMatchPolicy(spec.getMatchPolicy())
            .setNamespaceSelector(spec.getNamespaceSelector())
            .setObjectSelector(spec.getObjectSelector());
    spec.getRulesList()
        .forEach(rule -> match.addResourceRulesBuilder().setRuleWithOperations(rule));
    return new Webhook(
        Ascii.toLowerCase(kind.name()) + "/" + configuration.getName(),
        spec,
        match.build(),
        spec.getMatchConditionsList().stream()
            .map(condition -> AdmissionExpressions.ofWebhook(condition.getExpression()))
            .toList());
  }

  /**
   * No webhook sees the objects that configure admission, so a broken one can always be removed.
   */
  static boolean exempt(AdmissionRequest request) {
    return request.internal()
        || request.kind().group().equals(Kinds.MUTATING_WEBHOOK_CONFIGURATION.group());
  }

  boolean failsOpen() {
    return spec.getFailurePolicy().equals("Ignore");
  }

  /** Empty if the webhook is not to be called for this write. */
  Optional<ReviewedRequest> select(RequestMatcher matcher, AdmissionRequest request) {
    return matcher
        .match(match, request)
        .filter(
            reviewed -> {
              try {
                return ReviewedRequest.meets(conditions, reviewed);
              } catch (EvaluationError e) {
                if (failsOpen()) {
                  return false;
                }
                throw request.forbidden(String.valueOf(e.getMessage()));
              }
            });
  }
}
