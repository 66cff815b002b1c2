package io.hollowmark.conformance.recorder;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * A message of the Container Runtime Interface, whose fields go by paths such as {@code
 * status.metadata.name}.
 */
final class CriMessage {
  private final Message.Builder builder;

  private CriMessage(Message.Builder builder) {
    this.builder = builder;
  }

  static CriMessage empty(Descriptor type) {
    return new CriMessage(DynamicMessage.newBuilder(type));
  }

  static CriMessage parse(Descriptor type, ByteString bytes) {
    try {
      return new CriMessage(DynamicMessage.newBuilder(type).mergeFrom(bytes));
    } catch (InvalidProtocolBufferException e) {
      throw new IllegalArgumentException("not a " + type.getName(), e);
    }
  }

  ByteString bytes() {
    return builder.build().toByteString();
  }

  /** An empty message if it is absent. */
  CriMessage message(String path) {
    return new CriMessage(((Message) get(path)).toBuilder());
  }

  /** A string, a number, or the name of an enum's value. */
  String text(String path) {
    Object value = get(path);
    return value instanceof ByteString bytes ? bytes.toStringUtf8() : value.toString();
  }

  List<?> list(String path) {
    return (List<?>) get(path);
  }

  /** A map, or a list of keys and values. */
  Map<String, String> map(String path) {
    Map<String, String> map = new LinkedHashMap<>();
    for (Object element : list(path)) {
      CriMessage entry = new CriMessage(((Message) element).toBuilder());
      map.put(entry.text("key"), entry.text("value"));
    }
    return map;
  }

  boolean has(String name) {
    return builder.hasField(field(name));
  }

  /** Sets a field, or adds to a repeated one. An enum's value is given by its name. */
  @CanIgnoreReturnValue
  CriMessage set(String path, Object value) {
    int dot = path.indexOf('.');
    if (dot >= 0) {
      String name = path.substring(0, dot);
      return set(name, message(name).set(path.substring(dot + 1), value));
    }
    FieldDescriptor field = field(path);
    Object converted =
        switch (field.getJavaType()) {
          case ENUM -> field.getEnumType().findValueByName((String) value);
          case MESSAGE ->
              parse(
                      field.getMessageType(),
                      value instanceof CriMessage own
                          ? own.bytes()
                          : ((Message) value).toByteString())
                  .builder
                  .build();
          default -> value;
        };
    if (field.isRepeated()) {
      builder.addRepeatedField(field, converted);
    } else {
      builder.setField(field, converted);
    }
    return this;
  }

  /** Adds an element to a repeated field. */
  @CanIgnoreReturnValue
  CriMessage add(String name, Consumer<CriMessage> fill) {
    CriMessage element = empty(field(name).getMessageType());
    fill.accept(element);
    return set(name, element);
  }

  /** Takes over these fields of a message that may have another type. */
  @CanIgnoreReturnValue
  CriMessage copy(CriMessage from, String... names) {
    for (String name : names) {
      Object value = from.get(name);
      (value instanceof List<?> list ? list : List.of(value))
          .forEach(element -> set(name, element));
    }
    return this;
  }

  private Object get(String path) {
    int dot = path.indexOf('.');
    return dot < 0
        ? builder.build().getField(field(path))
        : message(path.substring(0, dot)).get(path.substring(dot + 1));
  }

  private FieldDescriptor field(String name) {
    Descriptor type = builder.getDescriptorForType();
    return requireNonNull(
        type.findFieldByName(name), () -> type.getName() + " has no field " + name);
  }
}
