package io.hollowmark.apiserver.builtin;

import com.google.protobuf.Message;
import io.hollowmark.apiserver.resource.Resource;
import io.hollowmark.apiserver.storage.Entry;
import io.hollowmark.apiserver.storage.SelectionPredicate;
import io.hollowmark.apiserver.storage.StorageEvent;
import io.hollowmark.apiserver.storage.WatchCache;
import io.hollowmark.apiserver.storage.WatchCaches;
import io.hollowmark.apiserver.storage.Watcher;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.ObjectMetas;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The stored objects of one kind, each decoded and prepared at its first use and kept until it
 * changes. It suits policies, which many requests read. Confined to the server's loop.
 *
 * @param <V> what is kept of an object
 */
public final class Lister<V> implements Watcher {
  private final WatchCache cache;
  private final Function<Entry, V> prepare;
  private final Map<String, V> byKey = new LinkedHashMap<>();
  private final Map<String, List<V>> byNamespace = new LinkedHashMap<>();

  private Lister(WatchCache cache, Function<Entry, V> prepare) {
    this.cache = cache;
    this.prepare = prepare;
    cache.watch(SelectionPredicate.in(""), this);
  }

  public static <T extends Message> Lister<T> of(WatchCaches caches, Kind<T> kind) {
    return of(caches, kind, object -> object);
  }

  /** Objects get their defaults again, since an earlier release may have stored them without. */
  public static <T extends Message, V> Lister<V> of(
      WatchCaches caches, Kind<T> kind, Function<T, V> prepare) {
    Resource<T> resource = BuiltIn.of(kind);
    return new Lister<>(
        caches.of(resource.storageName()),
        entry -> prepare.apply(resource.strategy().defaults(resource.read(entry))));
  }

  public boolean isEmpty() {
    return cache.size() == 0;
  }

  public @Nullable V get(String namespace, String name) {
    Entry entry = cache.get(ObjectMetas.key(namespace, name));
    return entry == null ? null : prepared(entry);
  }

  /** In the order of their names. Across namespaces if the namespace is empty. */
  public List<V> list(String namespace) {
    List<V> found = byNamespace.get(namespace);
    if (found == null) {
      found = cache.select(SelectionPredicate.in(namespace)).stream().map(this::prepared).toList();
      if (!found.isEmpty()) {
        byNamespace.put(namespace, found);
      }
    }
    return found;
  }

  @Override
  public void changed(StorageEvent change) {
    byKey.remove(change.after().key());
    byNamespace.remove(change.after().namespace());
    byNamespace.remove("");
  }

  @Override
  public void missedChanges() {
    byKey.clear();
    byNamespace.clear();
  }

  private V prepared(Entry entry) {
    return byKey.computeIfAbsent(entry.key(), key -> prepare.apply(entry));
  }
}
