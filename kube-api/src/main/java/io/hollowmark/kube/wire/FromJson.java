package io.hollowmark.kube.wire;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Ascii;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.k8s.meta.v1.Unstructured;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.failure.Suggestions;
import io.hollowmark.kube.object.IntOrPercent;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Quantities;
import io.hollowmark.kube.time.GoDuration;
import io.hollowmark.kube.time.Times;
import java.time.DateTimeException;
import java.time.Instant;
import java.util.Base64;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/**
 * Reads JSON into messages as Go would: null is the zero value, and a wrong type is a {@link
 * BadField}.
 */
public final class FromJson {
  /** Hears of each key that the type does not have, with the keys that it has. */
  @FunctionalInterface
  public interface UnknownKeys {
    void found(FieldPath path, Set<String> valid);
  }

  /** Passes over unknown keys, as a client must when its server is newer. */
  public static final FromJson LENIENT = new FromJson((path, valid) -> {});

  public static final FromJson STRICT =
      new FromJson(
          (path, valid) -> {
            throw new BadField(
                path, "unknown key " + Suggestions.hint(path.step().toString(), valid));
          });

  private final UnknownKeys unknownKeys;

  public FromJson(UnknownKeys unknownKeys) {
    this.unknownKeys = unknownKeys;
  }

  public <T extends Message> T object(Kind<T> kind, JsonNode tree) {
    return kind.cast(read(kind.prototype().newBuilderForType(), tree, FieldPath.ROOT));
  }

  /** Reads one message of the builder's type. */
  public Message read(Message.Builder into, JsonNode tree, FieldPath path) {
    if (tree.isNull()) {
      return into.build();
    }
    FieldDescriptor first = into.getDescriptorForType().findFieldByNumber(1);
    return switch (MessageSchema.of(into.getDescriptorForType()).form()) {
      case STRUCT -> struct(into, tree, path);
      case TIME -> Times.of(instant(tree, path));
      case MICRO_TIME -> Times.micro(instant(tree, path));
      case DURATION ->
          into.setField(first, parsed(text(tree, path), path, GoDuration::parse).toNanos()).build();
      case QUANTITY ->
          parsed(
              tree.isNumber() ? tree.asText() : text(tree, path).strip(), path, Quantities::parse);
      case INT_OR_STRING ->
          tree.isTextual() ? IntOrPercent.of(tree.asText()) : IntOrPercent.of(int32(tree, path));
      case RAW_JSON -> into.setField(first, Json.bytes(tree)).build();
      case STRING_LIST -> {
        addElements(into, first, tree, path);
        yield into.build();
      }
      case UNSTRUCTURED -> unstructured(tree, path);
    };
  }

  /** Replaces the field that has this JSON key. */
  public void set(Message.Builder into, String key, JsonNode value, FieldPath parent) {
    MessageSchema shape = MessageSchema.of(into.getDescriptorForType());
    FieldSchema field = shape.field(key);
    FieldPath path = parent.key(key);
    if (field == null) {
      // Whole objects carry their type in JSON, and in the envelope in protobuf.
      boolean typeMeta =
          (key.equals("kind") || key.equals("apiVersion"))
              && (parent.parent() == null || shape.field("status") != null);
      if (!typeMeta) {
        unknownKeys.found(path, shape.names());
      }
      return;
    }
    FieldDescriptor descriptor = field.descriptor();
    if (field.inline()) {
      Message.Builder inner = ((Message) into.getField(descriptor)).toBuilder();
      set(inner, key, value, parent);
      into.setField(descriptor, inner.build());
      return;
    }
    into.clearField(descriptor);
    if (value.isNull()) {
      return;
    }
    if (descriptor.isMapField()) {
      for (Map.Entry<String, JsonNode> entry : properties(value, path)) {
        into.addRepeatedField(
            descriptor, entry(into, descriptor, entry.getKey(), entry.getValue(), path));
      }
    } else if (descriptor.isRepeated()) {
      addElements(into, descriptor, value, path);
    } else {
      Object single = element(into, descriptor, value, path);
      if (field.pointer()
          || !(single instanceof Message message)
          || message.getSerializedSize() > 0) {
        into.setField(descriptor, single);
      }
    }
  }

  /** Reads one entry of a map field. */
  public Message entry(
      Message.Builder owner, FieldDescriptor map, String key, JsonNode value, FieldPath path) {
    Message.Builder entry = owner.newBuilderForField(map);
    FieldDescriptor valueField = map.getMessageType().findFieldByNumber(2);
    return entry
        .setField(map.getMessageType().findFieldByNumber(1), key)
        .setField(valueField, element(entry, valueField, value, path.key(key)))
        .build();
  }

  /** Reads the value of a single field, or one element of a list. */
  public Object element(
      Message.Builder owner, FieldDescriptor field, JsonNode value, FieldPath path) {
    if (field.getJavaType() == FieldDescriptor.JavaType.MESSAGE) {
      return read(owner.newBuilderForField(field), value, path);
    }
    boolean zero = value.isNull();
    return switch (field.getJavaType()) {
      case STRING -> zero ? "" : text(value, path);
      case BOOLEAN ->
          !zero && expect(value.isBoolean(), "true or false", value, path).booleanValue();
      case INT -> zero ? 0 : int32(value, path);
      case LONG ->
          zero
              ? 0L
              : expect(
                      value.canConvertToExactIntegral() && value.canConvertToLong(),
                      "a whole number",
                      value,
                      path)
                  .longValue();
      case BYTE_STRING -> zero ? ByteString.EMPTY : base64(text(value, path), path);
      default ->
          throw new IllegalStateException("the API has no field of type " + field.getJavaType());
    };
  }

  public static Set<Map.Entry<String, JsonNode>> properties(JsonNode tree, FieldPath path) {
    return expect(tree.isObject(), "an object", tree, path).properties();
  }

  private Message struct(Message.Builder into, JsonNode tree, FieldPath path) {
    for (Map.Entry<String, JsonNode> entry : properties(tree, path)) {
      set(into, entry.getKey(), entry.getValue(), path);
    }
    return into.build();
  }

  private void addElements(
      Message.Builder into, FieldDescriptor field, JsonNode list, FieldPath path) {
    expect(list.isArray(), "a list", list, path);
    for (int i = 0; i < list.size(); i++) {
      into.addRepeatedField(field, element(into, field, list.get(i), path.index(i)));
    }
  }

  private Unstructured unstructured(JsonNode tree, FieldPath path) {
    Unstructured.Builder out = Unstructured.newBuilder();
    ObjectNode rest = Json.object();
    for (Map.Entry<String, JsonNode> entry : properties(tree, path)) {
      switch (entry.getKey()) {
        case "kind", "apiVersion" -> {}
        case "metadata" ->
            out.setMetadata(
                (ObjectMeta) read(ObjectMeta.newBuilder(), entry.getValue(), path.key("metadata")));
        default -> rest.set(entry.getKey(), entry.getValue());
      }
    }
    return out.setJson(Json.bytes(rest)).build();
  }

  private static Instant instant(JsonNode value, FieldPath path) {
    try {
      return Times.parse(text(value, path));
    } catch (DateTimeException e) {
      throw new BadField(path, value + " is not an RFC 3339 time");
    }
  }

  private static ByteString base64(String text, FieldPath path) {
    try {
      return ByteString.copyFrom(
          Base64.getDecoder().decode(text.replace("\n", "").replace("\r", "")));
    } catch (IllegalArgumentException e) {
      throw new BadField(path, "illegal base64 data");
    }
  }

  private static <T> T parsed(String text, FieldPath path, Function<String, T> parser) {
    try {
      return parser.apply(text);
    } catch (BadInput e) {
      throw new BadField(path, String.valueOf(e.getMessage()));
    }
  }

  private static int int32(JsonNode value, FieldPath path) {
    return expect(
            value.canConvertToExactIntegral() && value.canConvertToInt(),
            "a whole number of 32 bits",
            value,
            path)
        .intValue();
  }

  private static String text(JsonNode value, FieldPath path) {
    return expect(value.isTextual(), "a string", value, path).asText();
  }

  @CanIgnoreReturnValue
  private static JsonNode expect(boolean holds, String wanted, JsonNode value, FieldPath path) {
    if (!holds) {
      throw new BadField(path, "expected " + wanted + ", found " + describe(value, path));
    }
    return value;
  }

  /** It quotes nothing from under {@code data} or {@code stringData}, which may be a Secret's. */
  private static String describe(JsonNode value, FieldPath path) {
    if (value.isContainerNode()) {
      return value.isObject() ? "an object" : "a list";
    }
    return path.steps().contains("data") || path.steps().contains("stringData")
        ? "a " + Ascii.toLowerCase(value.getNodeType().name())
        : value.toString();
  }
}
