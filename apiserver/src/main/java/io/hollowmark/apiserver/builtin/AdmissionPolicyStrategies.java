package io.hollowmark.apiserver.builtin;

import com.google.common.collect.Iterables;
import io.hollowmark.apiserver.cel.AdmissionExpressions;
import io.hollowmark.apiserver.resource.FieldErrors;
import io.hollowmark.apiserver.resource.NameFormat;
import io.hollowmark.apiserver.resource.Strategy;
import io.hollowmark.k8s.admissionregistration.v1.MatchResources;
import io.hollowmark.k8s.admissionregistration.v1.ValidatingAdmissionPolicy;
import io.hollowmark.k8s.admissionregistration.v1.ValidatingAdmissionPolicyBinding;
import io.hollowmark.k8s.admissionregistration.v1.ValidatingAdmissionPolicyBindingSpec;
import io.hollowmark.k8s.admissionregistration.v1.ValidatingAdmissionPolicySpec;
import io.hollowmark.k8s.admissionregistration.v1.Validation;
import io.hollowmark.k8s.meta.v1.LabelSelector;
import java.util.ArrayList;
import java.util.List;

/** ValidatingAdmissionPolicies and their bindings. */
final class AdmissionPolicyStrategies {
  static final Strategy<ValidatingAdmissionPolicy> POLICY =
      new Strategy<>() {
        @Override
        public ValidatingAdmissionPolicy defaults(ValidatingAdmissionPolicy policy) {
          ValidatingAdmissionPolicySpec.Builder spec = policy.getSpec().toBuilder();
          if (!spec.hasFailurePolicy()) {
            spec.setFailurePolicy("Fail");
          }
          if (spec.hasMatchConstraints()) {
            fill(spec.getMatchConstraintsBuilder());
          }
          return policy.toBuilder().setSpec(spec).build();
        }

        @Override
        public void validate(ValidatingAdmissionPolicy policy, FieldErrors errors) {
          ValidatingAdmissionPolicySpec spec = policy.getSpec();
          errors.at("spec.failurePolicy").oneOf(spec.getFailurePolicy(), "Fail", "Ignore");
          if (spec.getMatchConstraints().getResourceRulesCount() == 0) {
            errors
                .at(
                    spec.hasMatchConstraints()
                        ? "spec.matchConstraints.resourceRules"
                        : "spec.matchConstraints")
                .required("");
          }
          validateMatch(spec.getMatchConstraints(), errors.at("spec.matchConstraints"));
          if (spec.getValidationsCount() + spec.getAuditAnnotationsCount() == 0) {
            errors
                .at("spec.validations")
                .required("validations or auditAnnotations must contain at least one item");
          }
          List<String> variables = new ArrayList<>();
          for (int i = 0; i < spec.getVariablesCount(); i++) {
            compile(
                spec.getVariables(i).getExpression(),
                variables,
                errors.at("spec.variables", i).at("expression"));
            variables.add(spec.getVariables(i).getName());
          }
          for (int i = 0; i < spec.getMatchConditionsCount(); i++) {
            compile(
                spec.getMatchConditions(i).getExpression(),
                variables,
                errors.at("spec.matchConditions", i).at("expression"));
          }
          for (int i = 0; i < spec.getValidationsCount(); i++) {
            Validation validation = spec.getValidations(i);
            FieldErrors own = errors.at("spec.validations", i);
            compile(validation.getExpression(), variables, own.at("expression"));
            if (!validation.getMessageExpression().isEmpty()) {
              compile(validation.getMessageExpression(), variables, own.at("messageExpression"));
            }
            if (validation.hasReason()) {
              own.at("reason")
                  .oneOf(validation.getReason(), "Forbidden", "Invalid", "RequestEntityTooLarge");
            }
          }
        }
      };

  static final Strategy<ValidatingAdmissionPolicyBinding> BINDING =
      new Strategy<>() {
        @Override
        public ValidatingAdmissionPolicyBinding defaults(ValidatingAdmissionPolicyBinding binding) {
          ValidatingAdmissionPolicyBinding.Builder out = binding.toBuilder();
          if (out.getSpec().hasMatchResources()) {
            fill(out.getSpecBuilder().getMatchResourcesBuilder());
          }
          return out.build();
        }

        @Override
        public void validate(ValidatingAdmissionPolicyBinding binding, FieldErrors errors) {
          ValidatingAdmissionPolicyBindingSpec spec = binding.getSpec();
          errors.at("spec.policyName").name(NameFormat.SUBDOMAIN, spec.getPolicyName());
          if (spec.getValidationActionsCount() == 0) {
            errors
                .at("spec.validationActions")
                .required("at least one validation action is required");
          }
          for (int i = 0; i < spec.getValidationActionsCount(); i++) {
            errors
                .at("spec.validationActions", i)
                .oneOf(spec.getValidationActions(i), "Audit", "Deny", "Warn");
          }
          if (spec.hasParamRef()) {
            if (spec.getParamRef().getName().isEmpty() != spec.getParamRef().hasSelector()) {
              errors.at("spec.paramRef").required("one of name or selector must be specified");
            }
            errors
                .at("spec.paramRef.parameterNotFoundAction")
                .oneOf(spec.getParamRef().getParameterNotFoundAction(), "Deny", "Allow");
            AffinityValidation.selector(
                spec.getParamRef().getSelector(), errors.at("spec.paramRef.selector"));
          }
          validateMatch(spec.getMatchResources(), errors.at("spec.matchResources"));
        }
      };

  private AdmissionPolicyStrategies() {}

  private static void fill(MatchResources.Builder match) {
    match
        .mergeNamespaceSelector(LabelSelector.getDefaultInstance())
        .mergeObjectSelector(LabelSelector.getDefaultInstance());
    if (!match.hasMatchPolicy()) {
      match.setMatchPolicy("Equivalent");
    }
    Iterables.concat(
            match.getResourceRulesBuilderList(), match.getExcludeResourceRulesBuilderList())
        .forEach(rule -> WebhookStrategies.fill(rule.getRuleWithOperationsBuilder()));
  }

  private static void validateMatch(MatchResources match, FieldErrors errors) {
    AffinityValidation.selector(match.getNamespaceSelector(), errors.at("namespaceSelector"));
    AffinityValidation.selector(match.getObjectSelector(), errors.at("objectSelector"));
    for (int i = 0; i < match.getResourceRulesCount(); i++) {
      WebhookStrategies.validateRule(
          match.getResourceRules(i).getRuleWithOperations(), errors.at("resourceRules", i));
    }
  }

  private static void compile(String text, List<String> variables, FieldErrors errors) {
    WebhookStrategies.validateExpression(AdmissionExpressions.ofPolicy(text, variables), errors);
  }
}
