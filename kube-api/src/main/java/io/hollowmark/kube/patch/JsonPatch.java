package io.hollowmark.kube.patch;

import com.fasterxml.jackson.core.JsonPointer;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.CharMatcher;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.wire.BoundedDecoder;
import io.hollowmark.kube.wire.Json;

/** JSON patch (RFC 6902), with kube-apiserver's limits and its leniencies. */
public final class JsonPatch {
  public static final int MAX_OPERATIONS = 10_000;

  /** Each copy can double a document, so all of them together may add only this much. */
  public static final int MAX_COPIED_BYTES = 3 << 20;

  /** Holds the document under the empty key, so that the root has a parent like any other place. */
  private final ObjectNode holder = Json.object();

  private long copied;

  private JsonPatch(JsonNode target) {
    holder.set("", target.deepCopy());
  }

  /** A well-formed patch that does not fit the document. */
  public static final class Misfit extends BadInput {
    Misfit(String message) {
      super(message);
    }
  }

  /** The patch is longer than upstream allows. */
  public static final class TooManyOperations extends BadInput {
    TooManyOperations(String message) {
      super(message);
    }
  }

  /** Returns the patched tree, and leaves the target as it was. */
  public static JsonNode apply(JsonNode target, JsonNode operations) {
    if (!operations.isArray() || !operations.valueStream().allMatch(JsonNode::isObject)) {
      throw new BadInput("a JSON patch must be a list of operations");
    }
    if (operations.size() > MAX_OPERATIONS) {
      throw new TooManyOperations(
          "Request entity too large: The allowed maximum operations in a JSON patch is "
              + MAX_OPERATIONS
              + ", got "
              + operations.size());
    }
    JsonPatch patch = new JsonPatch(target);
    operations.forEach(patch::perform);
    return patch.holder.path("");
  }

  private void perform(JsonNode operation) {
    JsonPointer path = pointer(operation, "path");
    JsonNode value =
        operation.has("value") ? operation.get("value").deepCopy() : NullNode.getInstance();
    switch (operation.path("op").asText()) {
      case "add" -> add(path, value);
      case "remove" -> remove(path);
      // Upstream replaces an absent key too.
      case "replace" -> {
        if (!holder.at(path.head()).isObject()) {
          remove(path);
        }
        add(path, value);
      }
      case "move" -> add(path, remove(pointer(operation, "from")));
      case "copy" -> {
        JsonNode original = BoundedDecoder.checked(existing(pointer(operation, "from")));
        copied += Json.bytes(original).size();
        if (copied > MAX_COPIED_BYTES) {
          throw new Misfit("the copies add more than " + MAX_COPIED_BYTES + " bytes");
        }
        add(path, original.deepCopy());
      }
      case "test" -> {
        JsonNode found = holder.at(path);
        if (!found.equals(value)
            && !(found.isMissingNode() && value.isNull() && holder.at(path.head()).isObject())) {
          throw new Misfit("testing value " + path.tail() + " failed");
        }
      }
      default -> throw new Misfit("unknown operation " + operation.path("op"));
    }
  }

  private void add(JsonPointer path, JsonNode value) {
    JsonNode parent = holder.at(path.head());
    JsonPointer last = path.last();
    if (parent instanceof ObjectNode object) {
      object.set(last.getMatchingProperty(), value);
    } else if (parent instanceof ArrayNode list && last.getMatchingProperty().equals("-")) {
      list.add(value);
    } else if (parent instanceof ArrayNode list
        && last.mayMatchElement()
        && last.getMatchingIndex() <= list.size()) {
      list.insert(last.getMatchingIndex(), value);
    } else {
      throw new Misfit("there is no place for " + path.tail());
    }
  }

  @CanIgnoreReturnValue
  private JsonNode remove(JsonPointer path) {
    JsonNode value = existing(path);
    JsonNode parent = holder.at(path.head());
    if (parent instanceof ObjectNode object) {
      object.remove(path.last().getMatchingProperty());
    } else {
      ((ArrayNode) parent).remove(path.last().getMatchingIndex());
    }
    return value;
  }

  private JsonNode existing(JsonPointer path) {
    JsonNode value = holder.at(path);
    if (value.isMissingNode()) {
      throw new Misfit("there is nothing at " + path.tail());
    }
    return value;
  }

  private static JsonPointer pointer(JsonNode operation, String key) {
    String text = operation.path(key).asText();
    if (!operation.path(key).isTextual()
        || !(text.isEmpty() || text.startsWith("/"))
        || CharMatcher.is('/').countIn(text) > BoundedDecoder.MAX_DEPTH) {
      throw new Misfit(
          "\""
              + key
              + "\" must be a path that starts with / and has at most "
              + BoundedDecoder.MAX_DEPTH
              + " steps");
    }
    return JsonPointer.compile("/" + text);
  }
}
