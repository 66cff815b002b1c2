package io.hollowmark.apiserver.storage;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterators;
import com.google.common.collect.Lists;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.runtime.loop.Cancellable;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The current objects of one resource, its recent changes and its watchers. A request by name,
 * namespace or node costs what it selects.
 */
public final class WatchCache {
  private final NavigableMap<String, Entry> entries = new TreeMap<>();

  /** The same again: a search of the tree misses the processor's cache at every level. */
  private final Map<String, Entry> byKey = new LinkedHashMap<>();

  private final Map<String, NavigableMap<String, Entry>> byNode = new LinkedHashMap<>();
  private final WatcherIndex watchers = new WatcherIndex();
  private final String resource;
  private History history;

  WatchCache(String resource, long revision) {
    this.resource = resource;
    history = new History(resource, revision);
  }

  public @Nullable Entry get(String key) {
    return byKey.get(key);
  }

  public int size() {
    return entries.size();
  }

  /** In key order. */
  public List<Entry> select(SelectionPredicate selection) {
    return select(selection, Long.MAX_VALUE, "", Integer.MAX_VALUE);
  }

  /**
   * The first objects after a key, in key order, as they were at a revision that the watch cache
   * remembers.
   */
  public List<Entry> select(
      SelectionPredicate selection, long revision, String afterKey, int limit) {
    Set<String> changed = new LinkedHashSet<>();
    SortedMap<String, Entry> earlier = new TreeMap<>();
    for (StorageEvent change : history.after(revision)) {
      String key = change.after().key();
      if (key.compareTo(afterKey) > 0 && changed.add(key) && selection.matches(change.before())) {
        earlier.put(key, requireNonNull(change.before()));
      }
    }
    Iterator<Entry> unchanged =
        Iterators.filter(
            candidates(selection, afterKey).iterator(),
            entry -> entry.revision() <= revision && selection.matches(entry));
    return Lists.newArrayList(
        Iterators.limit(
            earlier.isEmpty()
                ? unchanged
                : Iterators.mergeSorted(
                    List.of(unchanged, earlier.values().iterator()),
                    Comparator.comparing(Entry::key)),
            limit));
  }

  /** Whether every change after this revision is still known. */
  public boolean remembers(long revision) {
    return history.remembers(revision);
  }

  /** Oldest first. A view, which the next write spoils. */
  public List<StorageEvent> changesAfter(long revision) {
    return history.after(revision);
  }

  /** Tells the watcher of each later change that the selection may match. */
  @CanIgnoreReturnValue
  public Cancellable watch(SelectionPredicate selection, Watcher watcher) {
    return watchers.add(selection, watcher);
  }

  void apply(Entry entry, boolean removal) {
    Entry before = get(entry.key());
    if (before != null && (removal || !Objects.equals(node(before), node(entry)))) {
      unfile(before);
    }
    if (!removal) {
      file(entry);
    }
    StorageEvent change = new StorageEvent(before, entry, removal);
    history.add(change);
    Collection<Watcher> concerned = watchers.concernedBy(change);
    if (!concerned.isEmpty()) {
      change.sharingFrames(() -> concerned.forEach(watcher -> watcher.changed(change)));
    }
  }

  void replace(long revision, List<Entry> snapshot) {
    entries.clear();
    byKey.clear();
    byNode.clear();
    history = new History(resource, revision);
    snapshot.forEach(this::file);
  }

  void announceGap() {
    watchers.all().forEach(Watcher::missedChanges);
  }

  private Collection<Entry> candidates(SelectionPredicate selection, String afterKey) {
    String namespace = selection.namespace();
    Optional<String> name = selection.fields().pinned(SelectionPredicate.NAME);
    if (name.isPresent()
        && (!namespace.isEmpty() || entries.isEmpty() || !entries.firstKey().contains("/"))) {
      Entry only = get(ObjectMetas.key(namespace, name.get()));
      return only == null || only.key().compareTo(afterKey) <= 0 ? List.of() : List.of(only);
    }
    NavigableMap<String, Entry> pool =
        selection
            .fields()
            .pinned(SelectionPredicate.NODE)
            .map(node -> byNode.getOrDefault(node, Collections.emptyNavigableMap()))
            .orElse(entries);
    if (namespace.isEmpty()) {
      return pool.tailMap(afterKey, false).values();
    }
    // '0' is the character after '/'.
    String end = namespace + "0";
    String start = Collections.max(List.of(namespace + "/", afterKey));
    return start.compareTo(end) > 0 ? List.of() : pool.subMap(start, false, end, false).values();
  }

  private void file(Entry entry) {
    entries.put(entry.key(), entry);
    byKey.put(entry.key(), entry);
    String node = node(entry);
    if (node != null) {
      byNode.computeIfAbsent(node, unused -> new TreeMap<>()).put(entry.key(), entry);
    }
  }

  private void unfile(Entry entry) {
    entries.remove(entry.key());
    byKey.remove(entry.key());
    byNode.computeIfPresent(
        node(entry),
        (node, filed) -> filed.remove(entry.key()) != null && filed.isEmpty() ? null : filed);
  }

  private static @Nullable String node(Entry entry) {
    return entry.selectable().fields().get(SelectionPredicate.NODE);
  }
}
