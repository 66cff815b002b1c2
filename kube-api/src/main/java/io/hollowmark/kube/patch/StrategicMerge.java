package io.hollowmark.kube.patch;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.MapEntry;
import com.google.protobuf.Message;
import io.hollowmark.kube.wire.BadField;
import io.hollowmark.kube.wire.FieldPath;
import io.hollowmark.kube.wire.FieldSchema;
import io.hollowmark.kube.wire.FromJson;
import io.hollowmark.kube.wire.MessageSchema;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Applies a strategic merge patch straight to a message, so that it costs the size of the patch.
 */
public final class StrategicMerge {
  static final String DIRECTIVE = "$patch";
  static final String ORDER = "$setElementOrder/";
  static final String DELETE_FROM = "$deleteFromPrimitiveList/";
  static final String RETAIN = "$retainKeys";

  private final FromJson reader;

  private StrategicMerge(FromJson reader) {
    this.reader = reader;
  }

  @SuppressWarnings("unchecked") // A message's builder builds its own class.
  public static <T extends Message> T apply(T original, JsonNode patch, FromJson reader) {
    return (T) new StrategicMerge(reader).struct(original, patch, FieldPath.ROOT);
  }

  private Message struct(Message original, JsonNode patch, FieldPath path) {
    Message.Builder out = original.toBuilder();
    Set<String> keys = new LinkedHashSet<>();
    for (Map.Entry<String, JsonNode> change : FromJson.properties(patch, path)) {
      String key = change.getKey();
      keys.add(
          key.startsWith(ORDER) || key.startsWith(DELETE_FROM)
              ? key.substring(key.indexOf('/') + 1)
              : key);
    }
    if (keys.remove(DIRECTIVE)) {
      if (directive(patch, path).equals("delete")) {
        return original.getDefaultInstanceForType();
      }
      out.clear();
    }
    if (keys.remove(RETAIN)) {
      Set<String> dropped =
          new LinkedHashSet<>(MessageSchema.of(out.getDescriptorForType()).names());
      patch.get(RETAIN).forEach(kept -> dropped.remove(kept.asText()));
      dropped.forEach(key -> reader.set(out, key, NullNode.getInstance(), path));
    }
    keys.forEach(key -> field(out, key, patch, path));
    return out.build();
  }

  private void field(Message.Builder out, String key, JsonNode patch, FieldPath parent) {
    FieldSchema field = MessageSchema.of(out.getDescriptorForType()).field(key);
    JsonNode value = patch.path(key);
    if (field == null || value.isNull()) {
      if (field != null || !value.isNull()) {
        reader.set(out, key, value, parent);
      }
      return;
    }
    FieldDescriptor descriptor = field.descriptor();
    FieldPath path = parent.key(key);
    if (field.inline()) {
      Message.Builder inner = ((Message) out.getField(descriptor)).toBuilder();
      field(inner, key, patch, parent);
      out.setField(descriptor, inner.build());
    } else if (field.mergesList()) {
      out.setField(descriptor, list(out, field, patch, path));
    } else if (value.isMissingNode()) {
      return; // An ordering directive for a list that is not merged.
    } else if (descriptor.isMapField()) {
      out.setField(descriptor, map(out, descriptor, value, path));
    } else if (field.holdsStruct()
        && !descriptor.isRepeated()
        && !field.patchStrategy().equals("replace")) {
      out.setField(descriptor, struct((Message) out.getField(descriptor), value, path));
    } else {
      reader.set(out, key, value, parent);
    }
  }

  private List<Object> map(
      Message.Builder owner, FieldDescriptor field, JsonNode patch, FieldPath path) {
    if (directive(patch, path).equals("delete")) {
      return List.of();
    }
    Map<Object, Object> entries = new LinkedHashMap<>();
    if (!patch.has(DIRECTIVE)) {
      for (Object entry : (List<?>) owner.getField(field)) {
        entries.put(((MapEntry<?, ?>) entry).getKey(), entry);
      }
    }
    for (Map.Entry<String, JsonNode> change : FromJson.properties(patch, path)) {
      if (change.getValue().isNull()) {
        entries.remove(change.getKey());
      } else if (!change.getKey().equals(DIRECTIVE)) {
        entries.put(
            change.getKey(), reader.entry(owner, field, change.getKey(), change.getValue(), path));
      }
    }
    return new ArrayList<>(entries.values());
  }

  private List<Object> list(
      Message.Builder owner, FieldSchema field, JsonNode patch, FieldPath path) {
    JsonNode changes = patch.path(field.name());
    if (!changes.isArray() && !changes.isMissingNode()) {
      throw new BadField(path, "expected a list");
    }
    MergedList merged = new MergedList(field, (List<?>) owner.getField(field.descriptor()));
    for (JsonNode change : changes) {
      switch (directive(change, path)) {
        case "replace" -> merged.clear();
        case "delete" -> merged.remove(identity(field, change, path));
        default -> {}
      }
    }
    List<JsonNode> order = new ArrayList<>();
    for (int i = 0; i < changes.size(); i++) {
      JsonNode change = changes.get(i);
      if (change.has(DIRECTIVE)) {
        continue;
      }
      JsonNode identity = identity(field, change, path);
      order.add(identity);
      if (field.holdsStruct()) {
        Message before =
            merged.get(identity) instanceof Message found
                ? found
                : owner.newBuilderForField(field.descriptor()).build();
        merged.put(identity, struct(before, change, path.index(i)));
      } else {
        merged.put(identity, reader.element(owner, field.descriptor(), change, path.index(i)));
      }
    }
    patch.path(DELETE_FROM + field.name()).forEach(merged::remove);
    if (patch.has(ORDER + field.name())) {
      order.clear();
      patch.get(ORDER + field.name()).forEach(element -> order.add(identity(field, element, path)));
    }
    return merged.inOrder(order);
  }

  private static JsonNode identity(FieldSchema field, JsonNode element, FieldPath path) {
    if (!field.holdsStruct()) {
      return element;
    }
    if (!element.has(field.mergeKey())) {
      throw new BadField(
          path, element + " does not contain declared merge key: " + field.mergeKey());
    }
    return element.get(field.mergeKey());
  }

  private static String directive(JsonNode patch, FieldPath path) {
    String directive = patch.path(DIRECTIVE).asText("");
    if (patch.has(DIRECTIVE) && !directive.equals("replace") && !directive.equals("delete")) {
      throw new BadField(path, "unknown patch type: " + directive);
    }
    return directive;
  }
}
