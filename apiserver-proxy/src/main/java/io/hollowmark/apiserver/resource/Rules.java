package io.hollowmark.apiserver.resource;

import com.google.protobuf.Message;
import io.hollowmark.k8s.meta.v1.DeleteOptions;
import io.hollowmark.kube.object.Metas;
import java.util.Map;

/** The part of a resource's behaviour that is its own. */
public interface Rules<T extends Message> {
  /** Fills in defaults on every write. */
  default T defaults(T object) {
    return object;
  }

  /** Sets what the server decides when an object is created. */
  default T created(T object) {
    return object;
  }

  /** Sets what the server decides when an object's spec is replaced. */
  default T updated(T before, T after) {
    return after;
  }

  /** Adds the fields that a selector may name, beside the name and namespace. */
  default void fields(T object, Map<String, String> into) {}

  /** Seconds that a deleted object stays for its agent; with 0 it goes at once. */
  default long gracePeriod(T object, DeleteOptions options) {
    return 0;
  }

  /** Marks an object whose deletion has begun. */
  default T terminating(T object) {
    return object;
  }

  /** Whether something keeps a deleted object in the store. */
  default boolean held(T object) {
    return Metas.of(object).getFinalizersCount() > 0;
  }
}
