package io.hollowmark.apiserver.admission.dynamic;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import io.hollowmark.apiserver.cel.AdmissionExpressions;
import io.hollowmark.apiserver.cel.CelValues;
import io.hollowmark.apiserver.cel.CostBudget;
import io.hollowmark.apiserver.cel.EvaluationError;
import io.hollowmark.apiserver.cel.Expression;
import io.hollowmark.k8s.admissionregistration.v1.ValidatingAdmissionPolicy;
import io.hollowmark.k8s.admissionregistration.v1.ValidatingAdmissionPolicySpec;
import io.hollowmark.k8s.admissionregistration.v1.Validation;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A ValidatingAdmissionPolicy with its expressions compiled. */
final class CompiledPolicy {
  /** Why a policy does not admit a write. */
  record Denial(String reason, String message) {}

  private record Check(Validation spec, Expression condition, @Nullable Expression message) {}

  private final ValidatingAdmissionPolicySpec spec;
  private final Map<String, Expression> variables = new LinkedHashMap<>();
  private final List<Expression> conditions;
  private final List<Check> checks;

  CompiledPolicy(ValidatingAdmissionPolicy policy) {
    spec = policy.getSpec();
    spec.getVariablesList()
        .forEach(
            variable ->
                variables.putIfAbsent(variable.getName(), compile(variable.getExpression())));
    conditions =
        spec.getMatchConditionsList().stream()
            .map(condition -> compile(condition.getExpression()))
            .toList();
    checks =
        spec.getValidationsList().stream()
            .map(
                each ->
                    new Check(
                        each,
                        compile(each.getExpression()),
                        each.getMessageExpression().isEmpty()
                            ? null
                            : compile(each.getMessageExpression())))
            .toList();
  }

  ValidatingAdmissionPolicySpec spec() {
    return spec;
  }

  boolean failsOpen() {
    return spec.getFailurePolicy().equals("Ignore");
  }

  List<Denial> evaluate(ReviewedRequest request, JsonNode params) {
    Scope scope = new Scope(request, params);
    List<Denial> denials = new ArrayList<>();
    try {
      if (!ReviewedRequest.meets(conditions, scope)) {
        return denials;
      }
    } catch (EvaluationError e) {
      return failure(e);
    }
    for (Check check : checks) {
      try {
        if (!check.condition.test(scope, scope.budget)) {
          String fixed =
              check.spec.getMessage().isBlank()
                  ? "failed expression: " + check.condition.text().strip()
                  : check.spec.getMessage().strip();
          denials.add(
              new Denial(
                  check.spec.hasReason() ? check.spec.getReason() : "Invalid",
                  check.message == null
                      ? fixed
                      : check.message.message(scope, scope.budget).orElse(fixed)));
        }
      } catch (EvaluationError e) {
        denials.addAll(failure(e.in(check.condition)));
      }
    }
    return denials;
  }

  private List<Denial> failure(EvaluationError error) {
    return failsOpen()
        ? List.of()
        : List.of(new Denial("Invalid", String.valueOf(error.getMessage())));
  }

  private Expression compile(String text) {
    return AdmissionExpressions.ofPolicy(text, variables.keySet());
  }

  /** The variables of one evaluation. Each of the policy's own is computed at most once. */
  private final class Scope implements Expression.Variables {
    private final ReviewedRequest request;
    private final JsonNode params;
    private final CostBudget budget = new CostBudget();
    private final Map<String, Object> computed = new LinkedHashMap<>();

    Scope(ReviewedRequest request, JsonNode params) {
      this.request = request;
      this.params = params;
    }

    @Override
    public Object get(String name) throws EvaluationError {
      if (!name.startsWith(AdmissionExpressions.VARIABLE_PREFIX)) {
        return name.equals("params") ? CelValues.of(params) : request.get(name);
      }
      Object value = computed.get(name);
      if (value == null) {
        value =
            requireNonNull(
                    variables.get(name.substring(AdmissionExpressions.VARIABLE_PREFIX.length())))
                .evaluate(this, budget);
        computed.put(name, value);
      }
      return value;
    }
  }
}
