package io.hollowmark.kube.wire;

import com.google.protobuf.Descriptors.FieldDescriptor;
import java.util.List;

/**
 * A message field with what its Go struct tags say, which descriptors lack.
 *
 * @param name its JSON key; empty when its own fields are inlined into the parent
 * @param omitEmpty whether JSON leaves out a zero scalar, a nil pointer or an empty collection
 * @param omitZero whether JSON also leaves out an empty struct
 * @param patchStrategy empty, {@code merge}, {@code replace}, {@code retainKeys} or {@code
 *     merge,retainKeys}
 * @param listType for server-side apply: empty, {@code atomic}, {@code set} or {@code map}
 */
public record FieldSchema(
    FieldDescriptor descriptor,
    String name,
    boolean pointer,
    boolean omitEmpty,
    boolean omitZero,
    String patchStrategy,
    String mergeKey,
    String listType,
    List<String> listMapKeys) {

  public boolean inline() {
    return name.isEmpty();
  }

  /** Whether a strategic merge patch merges this list instead of replacing it. */
  public boolean mergesList() {
    return descriptor.isRepeated() && patchStrategy.startsWith("merge");
  }

  /** Whether its value, or each element, is a JSON object with fields of its own. */
  public boolean holdsStruct() {
    return descriptor.getJavaType() == FieldDescriptor.JavaType.MESSAGE
        && !descriptor.isMapField()
        && MessageSchema.of(descriptor.getMessageType()).form() == MessageSchema.JsonForm.STRUCT;
  }
}
