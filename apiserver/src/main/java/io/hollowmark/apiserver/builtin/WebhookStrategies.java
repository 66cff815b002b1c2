package io.hollowmark.apiserver.builtin;

import com.google.common.base.CharMatcher;
import com.google.common.base.Strings;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Lists;
import com.google.protobuf.Message;
import io.hollowmark.apiserver.cel.AdmissionExpressions;
import io.hollowmark.apiserver.cel.Expression;
import io.hollowmark.apiserver.resource.FieldErrors;
import io.hollowmark.apiserver.resource.NameFormat;
import io.hollowmark.apiserver.resource.Strategy;
import io.hollowmark.k8s.admissionregistration.v1.MutatingWebhook;
import io.hollowmark.k8s.admissionregistration.v1.MutatingWebhookConfiguration;
import io.hollowmark.k8s.admissionregistration.v1.RuleWithOperations;
import io.hollowmark.k8s.admissionregistration.v1.ValidatingWebhook;
import io.hollowmark.k8s.admissionregistration.v1.ValidatingWebhookConfiguration;
import io.hollowmark.k8s.admissionregistration.v1.WebhookClientConfig;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Webhook configurations. */
public final class WebhookStrategies {
  static final Strategy<ValidatingWebhookConfiguration> VALIDATING =
      new Strategy<>() {
        @Override
        public ValidatingWebhookConfiguration defaults(
            ValidatingWebhookConfiguration configuration) {
          return configuration.toBuilder()
              .clearWebhooks()
              .addAllWebhooks(
                  configuration.getWebhooksList().stream()
                      .map(
                          webhook ->
                              (ValidatingWebhook)
                                  copied(
                                      withDefaults(common(webhook)).build(),
                                      ValidatingWebhook.newBuilder()))
                      .toList())
              .build();
        }

        @Override
        public void validate(ValidatingWebhookConfiguration configuration, FieldErrors errors) {
          validateAll(
              Lists.transform(configuration.getWebhooksList(), WebhookStrategies::common), errors);
        }
      };

  static final Strategy<MutatingWebhookConfiguration> MUTATING =
      new Strategy<>() {
        @Override
        public MutatingWebhookConfiguration defaults(MutatingWebhookConfiguration configuration) {
          return configuration.toBuilder()
              .clearWebhooks()
              .addAllWebhooks(
                  configuration.getWebhooksList().stream()
                      .map(
                          webhook ->
                              withDefaults(webhook)
                                  .setReinvocationPolicy(
                                      webhook.hasReinvocationPolicy()
                                          ? webhook.getReinvocationPolicy()
                                          : "Never")
                                  .build())
                      .toList())
              .build();
        }

        @Override
        public void validate(MutatingWebhookConfiguration configuration, FieldErrors errors) {
          validateAll(configuration.getWebhooksList(), errors);
        }
      };

  private WebhookStrategies() {}

  /**
   * A validating webhook has the fields of a mutating one, less the reinvocation policy, so one
   * type serves for both.
   */
  public static MutatingWebhook common(ValidatingWebhook webhook) {
    return (MutatingWebhook) copied(webhook, MutatingWebhook.newBuilder());
  }

  static void fill(RuleWithOperations.Builder rule) {
    if (!rule.getRule().hasScope()) {
      rule.getRuleBuilder().setScope("*");
    }
  }

  static void validateRule(RuleWithOperations rule, FieldErrors errors) {
    ImmutableMap.of(
            "operations",
            rule.getOperationsCount(),
            "apiGroups",
            rule.getRule().getApiGroupsCount(),
            "apiVersions",
            rule.getRule().getApiVersionsCount(),
            "resources",
            rule.getRule().getResourcesCount())
        .forEach(
            (field, count) -> {
              if (count == 0) {
                errors.at(field).required("");
              }
            });
    for (int i = 0; i < rule.getOperationsCount(); i++) {
      errors
          .at("operations", i)
          .oneOf(rule.getOperations(i), "*", "CONNECT", "CREATE", "DELETE", "UPDATE");
    }
    errors.at("scope").oneOf(rule.getRule().getScope(), "*", "Cluster", "Namespaced");
  }

  static void validateExpression(Expression expression, FieldErrors errors) {
    expression.compileError().ifPresent(why -> errors.invalid(expression.text(), why));
  }

  private static Message copied(Message from, Message.Builder to) {
    from.getAllFields()
        .forEach(
            (field, value) ->
                to.setField(to.getDescriptorForType().findFieldByName(field.getName()), value));
    return to.build();
  }

  private static MutatingWebhook.Builder withDefaults(MutatingWebhook webhook) {
    MutatingWebhook.Builder out =
        webhook.toBuilder()
            .setNamespaceSelector(webhook.getNamespaceSelector())
            .setObjectSelector(webhook.getObjectSelector());
    if (!out.hasFailurePolicy()) {
      out.setFailurePolicy("Fail");
    }
    if (!out.hasMatchPolicy()) {
      out.setMatchPolicy("Equivalent");
    }
    if (!out.hasTimeoutSeconds()) {
      out.setTimeoutSeconds(10);
    }
    if (out.getClientConfig().hasService() && !out.getClientConfig().getService().hasPort()) {
      out.getClientConfigBuilder().getServiceBuilder().setPort(443);
    }
    out.getRulesBuilderList().forEach(WebhookStrategies::fill);
    return out;
  }

  private static void validateAll(List<MutatingWebhook> webhooks, FieldErrors errors) {
    Set<String> names = new LinkedHashSet<>();
    for (int i = 0; i < webhooks.size(); i++) {
      validateOne(webhooks.get(i), errors.at("webhooks", i));
      if (!names.add(webhooks.get(i).getName())) {
        errors.at("webhooks", i).at("name").duplicate(webhooks.get(i).getName());
      }
    }
  }

  private static void validateOne(MutatingWebhook webhook, FieldErrors errors) {
    errors.at("name").name(NameFormat.SUBDOMAIN, webhook.getName());
    if (CharMatcher.is('.').countIn(webhook.getName()) < 2) {
      errors
          .at("name")
          .invalid(
              webhook.getName(),
              "should be a domain with at least three segments separated by dots");
    }
    for (int i = 0; i < webhook.getRulesCount(); i++) {
      validateRule(webhook.getRules(i), errors.at("rules", i));
    }
    errors.at("failurePolicy").oneOf(webhook.getFailurePolicy(), "Fail", "Ignore");
    errors.at("matchPolicy").oneOf(webhook.getMatchPolicy(), "Equivalent", "Exact");
    if (webhook.hasSideEffects()) {
      errors.at("sideEffects").oneOf(webhook.getSideEffects(), "None", "NoneOnDryRun");
    } else {
      errors.at("sideEffects").required("must specify one of None, NoneOnDryRun");
    }
    if (webhook.getTimeoutSeconds() < 1 || webhook.getTimeoutSeconds() > 30) {
      errors
          .at("timeoutSeconds")
          .invalid(
              webhook.getTimeoutSeconds(), "the timeout value must be between 1 and 30 seconds");
    }
    if (Collections.disjoint(webhook.getAdmissionReviewVersionsList(), List.of("v1", "v1beta1"))) {
      errors.at("admissionReviewVersions").required("must specify one of v1, v1beta1");
    }
    AffinityValidation.selector(webhook.getNamespaceSelector(), errors.at("namespaceSelector"));
    AffinityValidation.selector(webhook.getObjectSelector(), errors.at("objectSelector"));
    WebhookClientConfig client = webhook.getClientConfig();
    if (client.hasUrl() == client.hasService()) {
      errors.at("clientConfig").required("exactly one of url or service is required");
    } else if (client.hasUrl()) {
      validateUrl(client.getUrl(), errors.at("clientConfig.url"));
    }
    for (int i = 0; i < webhook.getMatchConditionsCount(); i++) {
      validateExpression(
          AdmissionExpressions.ofWebhook(webhook.getMatchConditions(i).getExpression()),
          errors.at("matchConditions", i).at("expression"));
    }
  }

  private static void validateUrl(String text, FieldErrors errors) {
    String form = "; desired format: https://host[/path]";
    try {
      URI url = new URI(text);
      if (!"https".equals(url.getScheme())) {
        errors.invalid(
            Strings.nullToEmpty(url.getScheme()), "'https' is the only allowed URL scheme" + form);
      }
      if (url.getHost() == null) {
        errors.invalid("", "host must be specified" + form);
      }
      if (url.getUserInfo() != null || url.getQuery() != null || url.getFragment() != null) {
        errors.invalid(
            text, "user information, query parameters and fragments are not permitted in the URL");
      }
    } catch (URISyntaxException e) {
      errors.required("url must be a valid URL: " + e.getMessage() + form);
    }
  }
}
