package io.hollowmark.apiserver.catalog;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Ascii;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;
import io.hollowmark.apiserver.resource.FieldErrors;
import io.hollowmark.kube.wire.BadField;
import io.hollowmark.kube.wire.FieldPath;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Checks a custom object against its OpenAPI schema. Formats are not checked. */
public final class SchemaValidation {
  private SchemaValidation() {}

  /** A whole object's content, which lacks its type and metadata. */
  static void object(ObjectNode content, JsonNode schema, FieldErrors errors) {
    properties(content, schema, StructuralSchemas.ENVELOPE, errors);
    combinations(content, schema, errors);
  }

  static void value(JsonNode value, JsonNode schema, FieldErrors errors) {
    if (!schema.isObject() || (value.isNull() && schema.path("nullable").asBoolean())) {
      return;
    }
    if (!hasType(value, schema)) {
      errors.wrongType(type(value), typeRule(schema));
      return;
    }
    if (schema.has("enum") && !Iterables.contains(schema.get("enum"), value)) {
      errors.unsupported(value, ImmutableList.copyOf(schema.get("enum")));
    }
    if (value.isObject()) {
      properties(value, schema, Set.of(), errors);
    } else if (value.isArray()) {
      items(value, schema, errors);
    } else if (value.isTextual()) {
      text(value.asText(), schema, errors);
    } else if (value.isNumber()) {
      number(value, schema, errors);
    }
    combinations(value, schema, errors);
  }

  /**
   * Refuses the first value of a wrong type. For an applied configuration, which is only part of an
   * object and may hold nulls.
   */
  public static void types(JsonNode value, JsonNode schema, FieldPath path) {
    if (!schema.isObject() || value.isNull()) {
      return;
    }
    if (!hasType(value, schema)) {
      throw new BadField(path, typeRule(schema));
    }
    value.forEachEntry(
        (key, part) -> types(part, StructuralSchemas.of(schema, key), path.key(key)));
    for (int i = 0; value.isArray() && i < value.size(); i++) {
      types(value.get(i), schema.path("items"), path.index(i));
    }
  }

  private static List<String> allowedTypes(JsonNode schema) {
    return schema.path("x-kubernetes-int-or-string").asBoolean()
        ? List.of("integer", "string")
        : schema.has("type") ? List.of(schema.get("type").asText()) : List.of();
  }

  private static boolean hasType(JsonNode value, JsonNode schema) {
    List<String> types = allowedTypes(schema);
    return types.isEmpty()
        || types.contains(type(value))
        || (value.isNumber() && types.contains("number"));
  }

  private static String typeRule(JsonNode schema) {
    return "must be of type " + String.join(",", allowedTypes(schema));
  }

  private static void properties(
      JsonNode object, JsonNode schema, Set<String> implied, FieldErrors errors) {
    for (JsonNode key : schema.path("required")) {
      if (!object.has(key.asText()) && !implied.contains(key.asText())) {
        errors.at(key.asText()).required("");
      }
    }
    size(object.size(), schema, "Properties", errors);
    object
        .properties()
        .forEach(
            each ->
                value(
                    each.getValue(),
                    StructuralSchemas.of(schema, each.getKey()),
                    errors.at(each.getKey())));
  }

  private static void items(JsonNode list, JsonNode schema, FieldErrors errors) {
    size(list.size(), schema, "Items", errors);
    String listType = schema.path("x-kubernetes-list-type").asText("atomic");
    Set<Object> seen = new LinkedHashSet<>();
    for (int i = 0; i < list.size(); i++) {
      JsonNode item = list.get(i);
      value(item, schema.path("items"), errors.at(i));
      Object identity =
          listType.equals("map")
              ? schema
                  .path("x-kubernetes-list-map-keys")
                  .valueStream()
                  .map(key -> item.path(key.asText()))
                  .toList()
              : item;
      if (!listType.equals("atomic") && !seen.add(identity)) {
        errors.at(i).duplicate(identity);
      }
    }
  }

  private static void text(String text, JsonNode schema, FieldErrors errors) {
    size(text.codePointCount(0, text.length()), schema, "Length", errors);
    String pattern = schema.path("pattern").asText();
    try {
      if (!pattern.isEmpty() && !Pattern.compile(pattern).matcher(text).find()) {
        errors.invalid(text, "should match '" + pattern + "'");
      }
    } catch (PatternSyntaxException e) {
      errors.invalid(text, "the definition's pattern is broken: " + e.getMessage());
    }
  }

  private static void number(JsonNode number, JsonNode schema, FieldErrors errors) {
    bound(number, schema.path("minimum"), schema.path("exclusiveMinimum").asBoolean(), 1, errors);
    bound(number, schema.path("maximum"), schema.path("exclusiveMaximum").asBoolean(), -1, errors);
    double step = schema.path("multipleOf").asDouble();
    if (step > 0 && Math.abs(Math.IEEEremainder(number.asDouble(), step)) > step * 1e-9) {
      errors.invalid(number, "should be a multiple of " + schema.get("multipleOf"));
    }
  }

  /**
   * @param side 1 if the number must lie above the bound, -1 if below
   */
  private static void bound(
      JsonNode number, JsonNode bound, boolean exclusive, int side, FieldErrors errors) {
    double margin = side * (number.asDouble() - bound.asDouble());
    if (bound.isNumber() && (exclusive ? margin <= 0 : margin < 0)) {
      errors.invalid(
          number,
          "should be "
              + (side > 0 ? "greater" : "less")
              + " than "
              + (exclusive ? "" : "or equal to ")
              + bound);
    }
  }

  private static void size(int size, JsonNode schema, String what, FieldErrors errors) {
    if (size < schema.path("min" + what).asInt(0)) {
      errors.invalid(size, "is below min" + what + " of " + schema.get("min" + what));
    }
    if (size > schema.path("max" + what).asInt(Integer.MAX_VALUE)) {
      errors.invalid(size, "is above max" + what + " of " + schema.get("max" + what));
    }
  }

  private static void combinations(JsonNode value, JsonNode schema, FieldErrors errors) {
    schema.path("allOf").forEach(each -> value(value, each, errors));
    if (schema.has("anyOf") && fitting(value, schema.get("anyOf")) == 0) {
      errors.invalid(value, "must validate at least one schema (anyOf)");
    }
    if (schema.has("oneOf") && fitting(value, schema.get("oneOf")) != 1) {
      errors.invalid(value, "must validate one and only one schema (oneOf)");
    }
    if (schema.has("not") && fitting(value, List.of(schema.get("not"))) > 0) {
      errors.invalid(value, "must not validate the schema (not)");
    }
  }

  private static int fitting(JsonNode value, Iterable<JsonNode> schemas) {
    int count = 0;
    for (JsonNode schema : schemas) {
      FieldErrors found = new FieldErrors();
      value(value, schema, found);
      count += found.isEmpty() ? 1 : 0;
    }
    return count;
  }

  private static String type(JsonNode value) {
    return value.canConvertToExactIntegral()
        ? "integer"
        : Ascii.toLowerCase(value.getNodeType().name());
  }
}
