package io.hollowmark.apiserver.store;

import com.google.protobuf.Message;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Metas;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Every resource's objects, as of one revision. Only a store changes them. */
public final class Shelves {
  private final Map<String, Shelf> shelves = new HashMap<>();
  private long revision;
  private long loadedAt;

  public long revision() {
    return revision;
  }

  /** By the resource's name with its group: {@code pods}, {@code daemonsets.apps}. */
  public Shelf of(String resource) {
    return shelves.computeIfAbsent(resource, unused -> new Shelf(resource, loadedAt));
  }

  /** Null if there is no such object. */
  public <T extends Message> @Nullable T find(Kind<T> kind, String namespace, String name) {
    Entry entry = of(kind.resource()).get(Metas.key(namespace, name));
    return entry == null ? null : kind.parse(entry.bytes());
  }

  /** Across namespaces if the namespace is empty. */
  public <T extends Message> Stream<T> all(Kind<T> kind, String namespace) {
    return of(kind.resource()).select(Selection.in(namespace)).stream()
        .map(entry -> kind.parse(entry.bytes()));
  }

  /** Passes a revision at which no object changed. */
  public void advance(long next) {
    revision = next;
  }

  /** Shows the next write. */
  public void apply(String resource, Entry entry, boolean removal) {
    revision = entry.revision();
    of(resource).apply(entry, removal);
  }

  /**
   * Starts anew from a snapshot. What happened before it is unknown, so every watcher is told that
   * it has missed changes.
   */
  public void replace(long snapshotRevision, Map<String, List<Entry>> snapshot) {
    revision = snapshotRevision;
    loadedAt = snapshotRevision;
    snapshot.keySet().forEach(this::of);
    Map<String, Shelf> all = Map.copyOf(shelves);
    all.forEach(
        (resource, shelf) ->
            shelf.replace(snapshotRevision, snapshot.getOrDefault(resource, List.of())));
    all.values().forEach(Shelf::announceGap);
  }
}
