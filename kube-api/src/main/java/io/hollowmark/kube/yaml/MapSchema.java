package io.hollowmark.kube.yaml;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.hollowmark.kube.wire.Json;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;

/**
 * The keys that one map in a user's file may have. A reader checks against it, and the JSON Schema
 * is made from it.
 */
public final class MapSchema {
  /** What a key holds. */
  public enum Type {
    TEXT,
    INTEGER,
    NUMBER,
    BOOLEAN,
    DURATION,
    QUANTITY,
    TEXTS,
    TEXT_MAP,
    ANY
  }

  private final Map<String, Supplier<ObjectNode>> keys = new LinkedHashMap<>();

  @CanIgnoreReturnValue
  public MapSchema key(String name, Type type, String description) {
    return add(name, description, () -> schemaOf(type));
  }

  @CanIgnoreReturnValue
  public MapSchema key(String name, MapSchema nested, String description) {
    return add(name, description, nested::schema);
  }

  @CanIgnoreReturnValue
  public MapSchema list(String name, MapSchema item, String description) {
    return add(
        name, description, () -> Json.object().put("type", "array").set("items", item.schema()));
  }

  /** A list of what the schema defines elsewhere, which lets a form hold itself. */
  @CanIgnoreReturnValue
  public MapSchema listOf(String name, String reference, String description) {
    return add(
        name,
        description,
        () ->
            Json.object().put("type", "array").set("items", Json.object().put("$ref", reference)));
  }

  /** Adds all the keys of another form. */
  @CanIgnoreReturnValue
  public MapSchema and(MapSchema other) {
    keys.putAll(other.keys);
    return this;
  }

  public Set<String> names() {
    return Collections.unmodifiableSet(keys.keySet());
  }

  /** Refuses any other key, naming the nearest valid one. */
  @CanIgnoreReturnValue
  public Value check(Value value) {
    return value.allowKeys(keys.keySet());
  }

  public ObjectNode schema() {
    ObjectNode schema = Json.object().put("type", "object").put("additionalProperties", false);
    keys.forEach((name, key) -> schema.withObjectProperty("properties").set(name, key.get()));
    return schema;
  }

  private MapSchema add(String name, String description, Supplier<ObjectNode> schema) {
    keys.put(name, () -> Json.object().put("description", description).setAll(schema.get()));
    return this;
  }

  /** A string is allowed for any scalar, since it may be a reference to a parameter. */
  private static ObjectNode schemaOf(Type type) {
    return switch (type) {
      case TEXT, QUANTITY, NUMBER, DURATION -> types("string", "number");
      case INTEGER -> types("string", "integer");
      case BOOLEAN -> types("string", "boolean");
      case TEXTS -> types("array").set("items", types("string", "number"));
      case TEXT_MAP ->
          types("object").set("additionalProperties", types("string", "number", "boolean"));
      case ANY -> Json.object();
    };
  }

  private static ObjectNode types(String... names) {
    return Json.object().set("type", Json.MAPPER.valueToTree(names));
  }
}
