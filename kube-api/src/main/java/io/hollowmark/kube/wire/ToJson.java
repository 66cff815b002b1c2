package io.hollowmark.kube.wire;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.BooleanNode;
import com.fasterxml.jackson.databind.node.IntNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.LongNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.MapEntry;
import com.google.protobuf.Message;
import io.hollowmark.k8s.intstr.IntOrString;
import io.hollowmark.k8s.meta.v1.MicroTime;
import io.hollowmark.k8s.meta.v1.Time;
import io.hollowmark.k8s.meta.v1.Unstructured;
import io.hollowmark.k8s.quantity.Quantity;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.time.GoDuration;
import io.hollowmark.kube.time.Times;
import java.time.Duration;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Turns messages into the JSON that Go would print for them. */
public final class ToJson {
  private static final DateTimeFormatter MICROS =
      DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSSSSS'Z'", Locale.ROOT)
          .withZone(ZoneOffset.UTC);

  private ToJson() {}

  /** A whole object, with its {@code kind} and {@code apiVersion}. */
  public static ObjectNode object(Kind<?> kind, Message object) {
    ObjectNode tree = Json.object().put("kind", kind.name()).put("apiVersion", kind.apiVersion());
    tree.setAll((ObjectNode) message(object));
    return tree;
  }

  public static JsonNode message(Message message) {
    MessageSchema shape = MessageSchema.of(message.getDescriptorForType());
    return switch (shape.form()) {
      case STRUCT -> struct(message, shape, Json.object());
      case TIME ->
          empty(message) ? NullNode.getInstance() : TextNode.valueOf(Times.format((Time) message));
      case MICRO_TIME ->
          empty(message)
              ? NullNode.getInstance()
              : TextNode.valueOf(MICROS.format(Times.instant((MicroTime) message)));
      case DURATION -> TextNode.valueOf(GoDuration.format(Duration.ofNanos((Long) only(message))));
      case QUANTITY -> TextNode.valueOf(empty(message) ? "0" : ((Quantity) message).getString());
      case INT_OR_STRING -> intOrString((IntOrString) message);
      case RAW_JSON ->
          empty(message) ? NullNode.getInstance() : Json.parse((ByteString) only(message));
      case STRING_LIST -> elements((List<?>) only(message));
      case UNSTRUCTURED -> unstructured((Unstructured) message);
    };
  }

  /** The value of one field, or null where JSON leaves the field out. */
  public static @Nullable JsonNode field(Message message, FieldSchema field) {
    FieldDescriptor descriptor = field.descriptor();
    if (descriptor.isRepeated()) {
      if (message.getRepeatedFieldCount(descriptor) == 0) {
        return field.omitEmpty() ? null : NullNode.getInstance();
      }
      List<?> values = (List<?>) message.getField(descriptor);
      return descriptor.isMapField() ? entries(values) : elements(values);
    }
    if (field.pointer() && !message.hasField(descriptor)) {
      return field.omitEmpty() ? null : NullNode.getInstance();
    }
    if (descriptor.getJavaType() == FieldDescriptor.JavaType.MESSAGE) {
      Message value = (Message) message.getField(descriptor);
      return field.omitZero() && empty(value) ? null : message(value);
    }
    Object value = message.getField(descriptor);
    return !field.pointer() && field.omitEmpty() && value.equals(descriptor.getDefaultValue())
        ? null
        : value(value);
  }

  /** One scalar or message, as a field or a list holds it. */
  public static JsonNode value(Object value) {
    if (value instanceof String text) {
      return TextNode.valueOf(text);
    }
    if (value instanceof Message message) {
      return message(message);
    }
    if (value instanceof Boolean flag) {
      return BooleanNode.valueOf(flag);
    }
    if (value instanceof ByteString bytes) {
      return TextNode.valueOf(Base64.getEncoder().encodeToString(bytes.toByteArray()));
    }
    // The node class that parsing the same number gives, so that trees compare equal.
    long number = ((Number) value).longValue();
    return number == (int) number ? IntNode.valueOf((int) number) : LongNode.valueOf(number);
  }

  private static ObjectNode struct(Message message, MessageSchema shape, ObjectNode out) {
    for (FieldSchema field : shape.fields()) {
      if (field.inline()) {
        Message inner = (Message) message.getField(field.descriptor());
        struct(inner, MessageSchema.of(inner.getDescriptorForType()), out);
      } else {
        JsonNode value = field(message, field);
        if (value != null) {
          out.set(field.name(), value);
        }
      }
    }
    return out;
  }

  private static ArrayNode elements(List<?> values) {
    ArrayNode out = Json.array();
    values.forEach(value -> out.add(value(value)));
    return out;
  }

  private static ObjectNode entries(List<?> entries) {
    Map<String, JsonNode> sorted = new TreeMap<>();
    for (Object element : entries) {
      MapEntry<?, ?> entry = (MapEntry<?, ?>) element;
      sorted.put((String) entry.getKey(), value(entry.getValue()));
    }
    return new ObjectNode(JsonNodeFactory.instance, sorted);
  }

  private static JsonNode intOrString(IntOrString value) {
    return value.getType() == 0
        ? IntNode.valueOf(value.getIntVal())
        : TextNode.valueOf(value.getStrVal());
  }

  private static ObjectNode unstructured(Unstructured object) {
    ObjectNode out = Json.object();
    out.set("metadata", message(object.getMetadata()));
    if (!object.getJson().isEmpty()) {
      out.setAll((ObjectNode) Json.parse(object.getJson()));
    }
    return out;
  }

  private static Object only(Message message) {
    return message.getField(message.getDescriptorForType().findFieldByNumber(1));
  }

  private static boolean empty(Message message) {
    return message.getSerializedSize() == 0;
  }
}
