package io.hollowmark.apiserver.storage;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Collections2;
import com.google.common.collect.Iterators;
import com.google.common.collect.Lists;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.runtime.loop.Cancellable;
import java.util.ArrayList;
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
  /** Holds an object's current version, so that an update changes no map. */
  private static final class Slot {
    Entry entry;
    boolean sorted;
    boolean removed;

    Slot(Entry entry) {
      this.entry = entry;
    }
  }

  private final Map<String, Slot> byKey = new LinkedHashMap<>();

  /**
   * Only lists need the order, and a search of this tree misses the processor's cache at every
   * level. So new objects wait in {@link #unsorted} until one comes.
   */
  private final NavigableMap<String, Slot> sorted = new TreeMap<>();

  private final List<Slot> unsorted = new ArrayList<>();
  private final Map<String, NavigableMap<String, Slot>> byNode = new LinkedHashMap<>();
  private final WatcherIndex watchers = new WatcherIndex();
  private final String resource;
  private final DecodedEntries decoded;
  private History history;

  WatchCache(String resource, long revision) {
    this.resource = resource;
    decoded = new DecodedEntries(resource);
    history = new History(resource, revision);
  }

  public @Nullable Entry get(String key) {
    Slot slot = byKey.get(key);
    return slot == null ? null : slot.entry;
  }

  public int size() {
    return byKey.size();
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
    if (!changedAfter(revision)) {
      List<Entry> found = new ArrayList<>();
      for (Iterator<Entry> each = candidates(selection, afterKey).iterator();
          found.size() < limit && each.hasNext(); ) {
        Entry entry = each.next();
        if (selection.matches(entry)) {
          found.add(entry);
        }
      }
      return found;
    }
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

  public boolean changedAfter(long revision) {
    return history.latest() > revision;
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
    Slot slot = byKey.get(entry.key());
    Entry before = slot == null ? null : slot.entry;
    if (slot == null) {
      if (!removal) {
        file(entry);
      }
    } else if (removal) {
      unfile(slot);
    } else if (Objects.equals(node(slot.entry), node(entry))) {
      slot.entry = entry;
    } else {
      unfileByNode(slot);
      slot.entry = entry;
      fileByNode(slot);
    }
    StorageEvent change = new StorageEvent(before, entry, removal);
    history.add(change);
    change.tell(watchers.concernedBy(change));
    decoded.changed(change);
  }

  void replace(long revision, List<Entry> snapshot) {
    sorted.clear();
    unsorted.clear();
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
        && (!namespace.isEmpty()
            || byKey.isEmpty()
            || !byKey.keySet().iterator().next().contains("/"))) {
      Entry only = get(ObjectMetas.key(namespace, name.get()));
      return only == null || only.key().compareTo(afterKey) <= 0 ? List.of() : List.of(only);
    }
    NavigableMap<String, Slot> pool =
        selection
            .fields()
            .pinned(SelectionPredicate.NODE)
            .map(node -> byNode.getOrDefault(node, Collections.emptyNavigableMap()))
            .orElseGet(this::inOrder);
    if (namespace.isEmpty()) {
      return current(pool.tailMap(afterKey, false));
    }
    // '0' is the character after '/'.
    String end = namespace + "0";
    String start = Collections.max(List.of(namespace + "/", afterKey));
    return start.compareTo(end) > 0 ? List.of() : current(pool.subMap(start, false, end, false));
  }

  private static Collection<Entry> current(Map<String, Slot> slots) {
    return Collections2.transform(slots.values(), slot -> slot.entry);
  }

  private void file(Entry entry) {
    Slot slot = new Slot(entry);
    byKey.put(entry.key(), slot);
    unsorted.add(slot);
    fileByNode(slot);
  }

  private void unfile(Slot slot) {
    byKey.remove(slot.entry.key());
    if (slot.sorted) {
      sorted.remove(slot.entry.key());
    }
    slot.removed = true;
    if (unsorted.size() > 2 * byKey.size()) {
      unsorted.removeIf(each -> each.removed);
    }
    unfileByNode(slot);
  }

  private void fileByNode(Slot slot) {
    String node = node(slot.entry);
    if (node != null) {
      byNode.computeIfAbsent(node, unused -> new TreeMap<>()).put(slot.entry.key(), slot);
    }
  }

  private void unfileByNode(Slot slot) {
    byNode.computeIfPresent(
        node(slot.entry),
        (node, filed) -> filed.remove(slot.entry.key()) != null && filed.isEmpty() ? null : filed);
  }

  private NavigableMap<String, Slot> inOrder() {
    for (Slot slot : unsorted) {
      if (!slot.removed) {
        slot.sorted = true;
        sorted.put(slot.entry.key(), slot);
      }
    }
    unsorted.clear();
    return sorted;
  }

  private static @Nullable String node(Entry entry) {
    return entry.selectable().fields().get(SelectionPredicate.NODE);
  }
}
