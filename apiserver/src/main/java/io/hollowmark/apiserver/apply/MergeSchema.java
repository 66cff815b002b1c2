package io.hollowmark.apiserver.apply;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.POJONode;
import com.google.common.base.Ascii;
import com.google.common.collect.Maps;
import io.hollowmark.apiserver.catalog.StructuralSchemas;
import io.hollowmark.apiserver.schema.TypeSchemas;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.wire.Json;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;

/** How a schema divides a value into parts that can have owners of their own. */
record MergeSchema(JsonNode schema) {
  /** Stands for a value that has parts. */
  private static final JsonNode COMPOSITE = new POJONode("composite");

  private static final String REPEAT = "i:";
  private static final String LIST_TYPE = "x-kubernetes-list-type";

  MergeSchema {
    schema = TypeSchemas.resolve(schema);
  }

  /** Every place in the value, with what it holds. */
  Map<ManagedPath, JsonNode> paths(JsonNode value) {
    Map<ManagedPath, JsonNode> paths = new LinkedHashMap<>();
    visit(
        value,
        ManagedPath.ROOT,
        (path, part, divisible) -> paths.put(path, divisible ? COMPOSITE : part));
    return paths;
  }

  /** The paths that a configuration claims: its values, its list elements and its empty objects. */
  Set<ManagedPath> claimed(JsonNode configuration) {
    Set<ManagedPath> paths = new LinkedHashSet<>();
    visit(
        configuration,
        ManagedPath.ROOT,
        (path, part, divisible) -> {
          if (!divisible
              || (part.isObject() && part.isEmpty())
              || !path.steps().get(path.steps().size() - 1).startsWith("f:")) {
            paths.add(path);
          }
        });
    return paths;
  }

  /** The live value with the configuration laid over it. */
  JsonNode merge(JsonNode live, JsonNode configuration) {
    if (!divides(configuration)) {
      return configuration;
    }
    Map<String, JsonNode> kept =
        live.getNodeType() == configuration.getNodeType() ? parts(live) : new LinkedHashMap<>();
    Map<String, JsonNode> given = parts(configuration);
    if (given.keySet().stream().anyMatch(step -> step.startsWith(REPEAT))) {
      throw new BadInput(
          "a list of the configuration has duplicate entries for a key: "
              + Ascii.truncate(configuration.toString(), 200, "..."));
    }
    Map<String, JsonNode> merged = new LinkedHashMap<>();
    // The configuration orders what it names. Each other element stays behind those that it was
    // behind.
    Iterator<String> wanted = given.keySet().iterator();
    Consumer<String> take =
        step ->
            merged.put(
                step,
                inside(step)
                    .merge(
                        kept.getOrDefault(step, MissingNode.getInstance()),
                        requireNonNull(given.get(step))));
    kept.forEach(
        (step, part) -> {
          if (!given.containsKey(step)) {
            merged.put(step, part);
          }
          while (!merged.containsKey(step)) {
            take.accept(wanted.next());
          }
        });
    wanted.forEachRemaining(take);
    return assemble(configuration, merged);
  }

  /** The value without the given paths. */
  JsonNode without(JsonNode value, ManagedPath at, Set<ManagedPath> unwanted) {
    if (!divides(value)) {
      return value;
    }
    Map<String, JsonNode> parts = parts(value);
    parts.keySet().removeIf(step -> unwanted.contains(at.child(step)));
    parts.replaceAll((step, part) -> inside(step).without(part, at.child(step), unwanted));
    return assemble(value, parts);
  }

  private interface Visitor {
    void visit(ManagedPath path, JsonNode value, boolean divisible);
  }

  private void visit(JsonNode value, ManagedPath at, Visitor visitor) {
    Maps.filterKeys(parts(value), step -> !step.startsWith(REPEAT))
        .forEach(
            (step, part) -> {
              MergeSchema inner = inside(step);
              boolean divisible = !step.startsWith("v:") && inner.divides(part);
              ManagedPath path = at.child(step);
              visitor.visit(path, part, divisible);
              if (divisible) {
                inner.visit(part, path, visitor);
              }
            });
  }

  private boolean divides(JsonNode value) {
    return value.isObject()
        ? !schema.path("x-kubernetes-map-type").asText().equals("atomic")
        : value.isArray() && !schema.path(LIST_TYPE).asText("atomic").equals("atomic");
  }

  /**
   * By step. A stored list may repeat a key; the repeats go unnamed, so that nothing drops them.
   */
  private Map<String, JsonNode> parts(JsonNode value) {
    Map<String, JsonNode> parts = new LinkedHashMap<>();
    if (value.isObject()) {
      value.forEachEntry((key, part) -> parts.put("f:" + key, part));
    } else {
      value.forEach(
          element -> {
            if (parts.putIfAbsent(step(element), element) != null) {
              parts.put(REPEAT + parts.size(), element);
            }
          });
    }
    return parts;
  }

  private String step(JsonNode element) {
    if (schema.path(LIST_TYPE).asText().equals("set")) {
      return "v:" + element;
    }
    Map<String, JsonNode> keys = new TreeMap<>();
    for (JsonNode name : schema.path("x-kubernetes-list-map-keys")) {
      JsonNode key =
          element.hasNonNull(name.asText())
              ? element.get(name.asText())
              : TypeSchemas.resolve(schema.path("items"))
                  .path("properties")
                  .path(name.asText())
                  .get("default");
      if (key != null) {
        keys.put(name.asText(), key);
      }
    }
    return "k:" + Json.object().setAll(keys);
  }

  private MergeSchema inside(String step) {
    return new MergeSchema(
        step.startsWith("f:")
            ? StructuralSchemas.of(schema, step.substring(2))
            : schema.path("items"));
  }

  private static JsonNode assemble(JsonNode like, Map<String, JsonNode> parts) {
    if (like.isArray()) {
      return Json.array().addAll(parts.values());
    }
    ObjectNode object = Json.object();
    parts.forEach((step, part) -> object.set(step.substring(2), part));
    return object;
  }
}
