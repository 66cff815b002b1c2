package io.hollowmark.apiserver.store;

import io.hollowmark.kube.object.Kind;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A store that lasts as long as the process. */
public final class MemoryStore implements Store {
  private final Map<Kind<?>, Shelf> shelves = new HashMap<>();
  private long revision = 1;

  @Override
  public long revision() {
    return revision;
  }

  @Override
  public Shelf shelf(Kind<?> kind) {
    return shelves.computeIfAbsent(kind, unused -> new Shelf());
  }

  @Override
  public Future<Optional<Entry>> write(
      Kind<?> kind,
      @Nullable Entry expected,
      java.util.function.LongFunction<Entry> entry,
      boolean remove) {
    Entry next = entry.apply(revision + 1);
    Entry current = shelf(kind).get(next.key());
    if ((current == null ? 0 : current.revision())
        != (expected == null ? 0 : expected.revision())) {
      return Future.succeededFuture(Optional.empty());
    }
    revision++;
    shelf(kind).apply(new Change(kind, current, next, remove));
    return Future.succeededFuture(Optional.of(next));
  }
}
