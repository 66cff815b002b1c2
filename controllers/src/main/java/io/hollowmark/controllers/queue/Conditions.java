package io.hollowmark.controllers.queue;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Iterables;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import com.google.protobuf.MessageOrBuilder;
import io.hollowmark.kube.time.Times;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

/** Edits the {@code conditions} list of any kind's status. */
public final class Conditions {
  private Conditions() {}

  /**
   * Replaces the condition of this type, or adds it. Its transition time moves only when its status
   * does.
   */
  public static void set(
      Message.Builder status,
      String type,
      String value,
      String reason,
      String message,
      Instant now) {
    FieldDescriptor list = field(status, "conditions");
    int at = indexOf(status, type);
    Message.Builder condition =
        at < 0
            ? status.newBuilderForField(list)
            : ((Message) status.getRepeatedField(list, at)).toBuilder();
    if (!value.equals(condition.getField(field(condition, "status")))) {
      condition.setField(field(condition, "lastTransitionTime"), Times.of(now));
    }
    ImmutableMap.of("type", type, "status", value, "reason", reason, "message", message)
        .forEach((name, text) -> condition.setField(field(condition, name), text));
    if (at < 0) {
      status.addRepeatedField(list, condition.build());
    } else {
      status.setRepeatedField(list, at, condition.build());
    }
  }

  public static void remove(Message.Builder status, String type) {
    int at = indexOf(status, type);
    if (at >= 0) {
      List<?> rest = new ArrayList<>((List<?>) status.getField(field(status, "conditions")));
      rest.remove(at);
      status.setField(field(status, "conditions"), rest);
    }
  }

  /** The condition's place in the list, or -1. */
  public static int indexOf(MessageOrBuilder status, String type) {
    return Iterables.indexOf(
        (List<?>) status.getField(field(status, "conditions")),
        each -> type.equals(((Message) each).getField(field((Message) each, "type"))));
  }

  private static FieldDescriptor field(MessageOrBuilder message, String name) {
    return message.getDescriptorForType().findFieldByName(name);
  }
}
