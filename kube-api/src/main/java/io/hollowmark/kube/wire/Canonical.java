package io.hollowmark.kube.wire;

import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;

/**
 * Compares messages as Go compares structs. Go cannot tell an absent struct field from an empty one
 * unless it is a pointer, and writes the empty ones out; {@code equals} tells them apart.
 */
public final class Canonical {
  private Canonical() {}

  public static boolean same(Message left, Message right) {
    return left.equals(right) || of(left).equals(of(right));
  }

  /** The message without its empty non-pointer structs. */
  @SuppressWarnings("unchecked") // A message's builder builds its own class.
  public static <T extends Message> T of(T message) {
    Message.Builder out = message.toBuilder();
    for (Field field : Shape.of(message.getDescriptorForType()).fields()) {
      FieldDescriptor descriptor = field.descriptor();
      if (descriptor.getJavaType() != FieldDescriptor.JavaType.MESSAGE || descriptor.isMapField()) {
        continue;
      }
      if (descriptor.isRepeated()) {
        for (int i = 0; i < message.getRepeatedFieldCount(descriptor); i++) {
          out.setRepeatedField(
              descriptor, i, of((Message) message.getRepeatedField(descriptor, i)));
        }
      } else if (message.hasField(descriptor)) {
        Message value = of((Message) message.getField(descriptor));
        if (value.getSerializedSize() == 0 && !field.pointer()) {
          out.clearField(descriptor);
        } else {
          out.setField(descriptor, value);
        }
      }
    }
    return (T) out.build();
  }
}
