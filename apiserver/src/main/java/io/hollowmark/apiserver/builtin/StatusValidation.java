package io.hollowmark.apiserver.builtin;

import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import io.hollowmark.apiserver.resource.FieldErrors;
import java.util.List;

/** Refuses the workload statuses whose counts cannot be true. */
final class StatusValidation {
  /** Each count of replicas, and one that it cannot exceed. */
  private static final List<List<String>> PARTS_AND_WHOLES =
      List.of(
          List.of("updatedReplicas", "replicas"),
          List.of("currentReplicas", "replicas"),
          List.of("fullyLabeledReplicas", "replicas"),
          List.of("readyReplicas", "replicas"),
          List.of("availableReplicas", "replicas"),
          List.of("availableReplicas", "readyReplicas"));

  private StatusValidation() {}

  /** Every number at the top of a workload's status counts something. */
  static void counts(Message status, FieldErrors errors) {
    for (FieldDescriptor field : status.getDescriptorForType().getFields()) {
      if (status.getField(field) instanceof Number count) {
        errors.at(field.getName()).notNegative(count.longValue());
      }
    }
  }

  static void replicas(Message status, FieldErrors errors) {
    for (List<String> pair : PARTS_AND_WHOLES) {
      FieldDescriptor part = status.getDescriptorForType().findFieldByName(pair.get(0));
      FieldDescriptor whole = status.getDescriptorForType().findFieldByName(pair.get(1));
      if (part != null && (int) status.getField(part) > (int) status.getField(whole)) {
        errors
            .at(part.getName())
            .invalid(status.getField(part), "cannot be greater than status." + whole.getName());
      }
    }
  }
}
