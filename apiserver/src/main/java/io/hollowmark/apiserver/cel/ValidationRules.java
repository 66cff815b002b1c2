package io.hollowmark.apiserver.cel;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Iterables;
import com.google.common.collect.Sets;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.hollowmark.apiserver.resource.FieldErrors;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The {@code x-kubernetes-validations} of one version of a custom resource. Each is compiled at its
 * first use.
 */
public final class ValidationRules {
  private static final String KEY = "x-kubernetes-validations";
  private static final List<String> VARIABLES = List.of("self", "oldSelf");
  private static final Pattern MENTIONS_OLD = Pattern.compile("\\boldSelf\\b");
  private static final Pattern PATH_STEP = Pattern.compile("\\.([^.\\[]+)|\\['([^']*)']");

  private final JsonNode root;
  private final Set<JsonNode> schemasWithRules = Sets.newIdentityHashSet();
  private final Map<String, Expression> compiled = new LinkedHashMap<>();

  public ValidationRules(JsonNode schema) {
    root = schema;
    index(schema);
  }

  public boolean isEmpty() {
    return schemasWithRules.isEmpty();
  }

  /** Reports the rules that do not compile, for the write of a definition. */
  public static void checkSyntax(JsonNode schema, FieldErrors errors) {
    for (int i = 0; i < schema.path(KEY).size(); i++) {
      for (String part : List.of("rule", "messageExpression")) {
        JsonNode text = schema.path(KEY).path(i).path(part);
        FieldErrors own = errors.at(KEY, i).at(part);
        if (text.isTextual()) {
          Expression.compile(text.asText(), VARIABLES)
              .compileError()
              .ifPresent(why -> own.invalid(text, why));
        } else if (part.equals("rule")) {
          own.required("rule is not specified");
        }
      }
    }
    schema
        .path("properties")
        .forEachEntry(
            (name, property) -> checkSyntax(property, errors.at("properties[" + name + "]")));
    for (String key : List.of("items", "additionalProperties")) {
      if (schema.has(key)) {
        checkSyntax(schema.get(key), errors.at(key));
      }
    }
  }

  /**
   * Reports the rules that an object breaks.
   *
   * @param old null for a new object
   */
  public void validate(JsonNode object, @Nullable JsonNode old, FieldErrors errors) {
    validate(object, old, root, errors, new CostBudget());
  }

  /** Notes the schemas that have rules, or hold one that has. */
  @CanIgnoreReturnValue
  private boolean index(JsonNode schema) {
    if (!schema.isObject()) {
      return false;
    }
    boolean found = !schema.path(KEY).isEmpty();
    for (JsonNode inner :
        Iterables.concat(
            schema.path("properties"),
            List.of(schema.path("items"), schema.path("additionalProperties")))) {
      found |= index(inner);
    }
    if (found) {
      schemasWithRules.add(schema);
    }
    return found;
  }

  private void validate(
      JsonNode value,
      @Nullable JsonNode old,
      JsonNode schema,
      FieldErrors errors,
      CostBudget budget) {
    if (value.isNull() || !schemasWithRules.contains(schema) || budget.exhausted()) {
      return;
    }
    schema
        .path(KEY)
        .forEach(
            rule ->
                check(
                    rule, value, old == null || old.isNull() ? null : old, schema, errors, budget));
    value.forEachEntry(
        (key, part) -> {
          JsonNode property = schema.path("properties").get(key);
          validate(
              part,
              old == null ? null : old.get(key),
              property == null ? schema.path("additionalProperties") : property,
              property == null ? errors.atKey(key) : errors.at(key),
              budget);
        });
    if (value.isArray()) {
      // Only the items of a list of type map have an identity that outlasts an update.
      JsonNode keys = schema.path("x-kubernetes-list-map-keys");
      Map<List<JsonNode>, JsonNode> oldItems = new LinkedHashMap<>();
      if (old != null && !keys.isEmpty()) {
        old.forEach(item -> oldItems.put(identity(item, keys), item));
      }
      boolean unchanged = value.equals(old) && keys.isEmpty();
      for (int i = 0; i < value.size() && !unchanged; i++) {
        validate(
            value.get(i),
            oldItems.get(identity(value.get(i), keys)),
            schema.path("items"),
            errors.at(i),
            budget);
      }
    }
  }

  private void check(
      JsonNode rule,
      JsonNode value,
      @Nullable JsonNode old,
      JsonNode schema,
      FieldErrors errors,
      CostBudget budget) {
    String text = rule.path("rule").asText();
    boolean optionalOld = rule.path("optionalOldSelf").asBoolean();
    // A transition rule needs an old value. Any other is ratcheted: it passes over a value that has
    // not changed.
    if (MENTIONS_OLD.matcher(text).find() ? old == null && !optionalOld : value.equals(old)) {
      return;
    }
    Expression.Variables variables =
        name ->
            name.equals("self")
                ? CelValues.of(value, schema)
                : optionalOld ? CelValues.optional(old, schema) : CelValues.of(old, schema);
    String message = rule.path("message").asText("").strip();
    try {
      if (!expression(text).test(variables, budget)) {
        report(
            rule,
            schema.path("type").asText(),
            errors,
            (rule.has("messageExpression")
                    ? expression(rule.get("messageExpression").asText()).message(variables, budget)
                    : Optional.<String>empty())
                .orElse(message.isEmpty() ? "failed rule: " + text.strip() : message));
      }
    } catch (EvaluationError e) {
      errors.invalid(
          schema.path("type").asText(),
          e.getMessage() + " evaluating rule: " + (message.isEmpty() ? text.strip() : message));
      return;
    }
    if (budget.exhausted()) {
      errors.invalid(
          schema.path("type").asText(),
          "validation failed due to running out of cost budget, no further validation rules will be run");
    }
  }

  private static void report(JsonNode rule, String type, FieldErrors errors, String message) {
    FieldErrors field = errors;
    for (Matcher step = PATH_STEP.matcher(rule.path("fieldPath").asText()); step.find(); ) {
      field = field.at(requireNonNullElse(step.group(1), step.group(2)));
    }
    switch (rule.path("reason").asText()) {
      case "FieldValueForbidden" -> field.forbidden(message);
      case "FieldValueRequired" -> field.required(message);
      case "FieldValueDuplicate" -> field.duplicate(type);
      default -> field.invalid(type, message);
    }
  }

  private Expression expression(String text) {
    return compiled.computeIfAbsent(text, unused -> Expression.compile(text, VARIABLES));
  }

  private static List<JsonNode> identity(JsonNode item, JsonNode keys) {
    return keys.valueStream().map(key -> item.path(key.asText())).toList();
  }
}
