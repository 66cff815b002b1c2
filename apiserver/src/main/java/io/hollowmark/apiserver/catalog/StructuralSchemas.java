package io.hollowmark.apiserver.catalog;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableSet;
import io.hollowmark.kube.wire.FieldPath;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Shapes a custom object by its structural schema. Both methods change the tree that they are
 * given.
 */
public final class StructuralSchemas {
  static final Set<String> ENVELOPE = ImmutableSet.of("apiVersion", "kind", "metadata");
  private static final String PRESERVE = "x-kubernetes-preserve-unknown-fields";

  private StructuralSchemas() {}

  /** Removes the keys that the schema does not have, and reports each. */
  public static void prune(JsonNode object, JsonNode schema, Consumer<FieldPath> unknown) {
    prune(object, schema, FieldPath.ROOT, false, unknown);
  }

  /** Fills in defaults, and drops the nulls that are not allowed. */
  static void fill(JsonNode value, JsonNode schema) {
    if (value instanceof ObjectNode object) {
      for (String key : keys(object)) {
        JsonNode own = of(schema, key);
        if (object.get(key).isNull() && own.isObject() && !own.path("nullable").asBoolean()) {
          object.remove(key);
        }
      }
      for (Map.Entry<String, JsonNode> property : schema.path("properties").properties()) {
        if (property.getValue().has("default")) {
          object.putIfAbsent(property.getKey(), property.getValue().get("default").deepCopy());
        }
      }
      object
          .properties()
          .forEach(property -> fill(property.getValue(), of(schema, property.getKey())));
    } else {
      value.forEach(item -> fill(item, schema.path("items")));
    }
  }

  /** The schema of one key of an object; a missing node if it has none. */
  public static JsonNode of(JsonNode schema, String key) {
    return schema.path("properties").has(key)
        ? schema.path("properties").get(key)
        : schema.path("additionalProperties");
  }

  private static void prune(
      JsonNode value,
      JsonNode schema,
      FieldPath path,
      boolean inOpenList,
      Consumer<FieldPath> unknown) {
    boolean open = inOpenList || schema.path(PRESERVE).asBoolean();
    if (value instanceof ObjectNode object) {
      boolean whole =
          path.parent() == null || schema.path("x-kubernetes-embedded-resource").asBoolean();
      for (String key : keys(object)) {
        JsonNode own = of(schema, key);
        if (whole && ENVELOPE.contains(key)) {
          continue;
        }
        if (!own.isMissingNode()) {
          prune(object.get(key), own, path.key(key), false, unknown);
        } else if (!open) {
          object.remove(key);
          unknown.accept(path.key(key));
        }
      }
    } else {
      for (int i = 0; i < value.size(); i++) {
        prune(value.get(i), schema.path("items"), path.index(i), open, unknown);
      }
    }
  }

  private static List<String> keys(ObjectNode object) {
    return ImmutableList.copyOf(object.fieldNames());
  }
}
