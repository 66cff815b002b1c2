package io.hollowmark.apiserver.resource;

import com.google.protobuf.Message;
import io.hollowmark.k8s.meta.v1.DeleteOptions;
import io.hollowmark.kube.object.ObjectMetas;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** The part of a resource's behaviour that is its own. Every method is a pure function. */
public interface Strategy<T extends Message> {
  /** Fills in defaults, on every write. */
  default T defaults(T object) {
    return object;
  }

  /** Sets what the server decides when an object is created. Its metadata is complete by then. */
  default T prepareForCreate(T object) {
    return object;
  }

  /** Sets what the server decides when an object is replaced. */
  default T prepareForUpdate(T before, T after) {
    return after;
  }

  /** Sets what the server decides when an object's status is replaced. */
  default T prepareForStatusUpdate(T before, T after) {
    return after;
  }

  /** Checks everything but the metadata and the status. */
  default void validate(T object, FieldErrors errors) {}

  /** Checks a new status. */
  default void validateStatus(T object, FieldErrors errors) {}

  /** Checks what may not change. */
  default void validateUpdate(T before, T after, FieldErrors errors) {}

  /**
   * Checks the whole object last, after every create, update and status update.
   *
   * @param before null for a create
   */
  default void validateRules(@Nullable T before, T after, FieldErrors errors) {}

  /** Whether the change starts a new generation. */
  default boolean newGeneration(T before, T after) {
    return !ObjectFields.sameExceptMetadata(before, after);
  }

  /** Seconds that a deleted object stays for its agent; empty for a kind that has none. */
  default OptionalLong gracePeriod(T object, DeleteOptions options) {
    return OptionalLong.empty();
  }

  /** Marks an object whose deletion has begun, or refuses the deletion. */
  default T prepareForDelete(T object) {
    return object;
  }

  /** Whether something keeps a deleted object in the store. */
  default boolean hasFinalizers(T object) {
    return ObjectMetas.of(object).getFinalizersCount() > 0;
  }
}
