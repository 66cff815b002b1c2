package io.hollowmark.apiserver.store;

import io.hollowmark.kube.object.Kind;
import io.vertx.core.Future;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Keeps objects under one rising revision. Confined to the server's loop. */
public interface Store {
  long revision();

  Shelf shelf(Kind<?> kind);

  /**
   * Stores or removes an object, unless it has changed since {@code expected} was read.
   *
   * @param expected null if the object must not exist
   * @param entry makes the entry, given its revision
   * @return empty if another write came first
   */
  Future<Optional<Entry>> write(
      Kind<?> kind,
      @Nullable Entry expected,
      java.util.function.LongFunction<Entry> entry,
      boolean remove);
}
