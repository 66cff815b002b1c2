package io.hollowmark.kube.wire;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Holds kube-proto's direct accessors to protobuf's own, for every field that a kind can reach. */
class GeneratedAccessorsTest {
  private final Set<Descriptor> seen = new HashSet<>();

  @Test
  void eachReadsAndWritesItsOwnField() throws InvalidProtocolBufferException {
    for (Kind<?> kind : Kinds.stored()) {
      if (kind.typed()) {
        check(kind.prototype());
      }
    }

    assertThat(seen).hasSizeGreaterThan(300);
  }

  private void check(Message empty) throws InvalidProtocolBufferException {
    Descriptor type = empty.getDescriptorForType();
    if (!seen.add(type)) {
      return;
    }
    for (FieldDescriptor field : type.getFields()) {
      Object value = sample(empty, field);
      Message written = with(empty.newBuilderForType(), field, value);

      assertThat(DynamicMessage.parseFrom(type, written.toByteString()).getAllFields().keySet())
          .as(field.getFullName())
          .containsExactly(field);
      assertThat(written.getField(field)).isEqualTo(field.isRepeated() ? List.of(value) : value);
      assertThat(type.getFields().stream().filter(each -> isSet(written, each)))
          .containsExactly(field);
      assertThat(written.toBuilder().clearField(field).build()).isEqualTo(empty);
      if (value instanceof Message inner && !field.isMapField()) {
        check(inner);
      }
    }
  }

  private static Message with(Message.Builder builder, FieldDescriptor field, Object value) {
    return (field.isRepeated()
            ? builder.addRepeatedField(field, value)
            : builder.setField(field, value))
        .build();
  }

  private static boolean isSet(Message message, FieldDescriptor field) {
    return field.isRepeated() ? message.getRepeatedFieldCount(field) > 0 : message.hasField(field);
  }

  private static Object sample(Message owner, FieldDescriptor field) {
    return switch (field.getJavaType()) {
      case MESSAGE -> owner.newBuilderForType().newBuilderForField(field).build();
      case BYTE_STRING -> ByteString.copyFromUtf8("bytes");
      case STRING -> "text";
      case BOOLEAN -> true;
      case INT -> 7;
      case LONG -> 7L;
      default -> throw new AssertionError(field);
    };
  }
}
