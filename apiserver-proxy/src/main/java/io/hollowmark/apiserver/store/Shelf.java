package io.hollowmark.apiserver.store;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.Multimap;
import io.hollowmark.kube.time.Cancellable;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The current objects of one resource, its recent changes and its watchers. Objects and watchers
 * are indexed by name and by node, so a request costs what it selects.
 */
public final class Shelf {
  private static final List<String> INDEXED = List.of("metadata.name", "spec.nodeName");
  private static final String UNINDEXED = "";
  private static final int HISTORY = 20_000;

  private final Map<String, Entry> entries = new TreeMap<>();
  private final Multimap<String, String> keysByField = HashMultimap.create(16, 1);
  private final Multimap<String, Consumer<Change>> watchers = HashMultimap.create(16, 1);
  private final Deque<Change> history = new ArrayDeque<>();
  private long forgotten;

  public @Nullable Entry get(String key) {
    return entries.get(key);
  }

  /** In key order. */
  public List<Entry> select(Selection selection) {
    String slot = slot(selection);
    Stream<Entry> candidates =
        slot.equals(UNINDEXED)
            ? entries.values().stream()
            : keysByField.get(slot).stream().sorted().map(key -> requireNonNull(entries.get(key)));
    return candidates.filter(selection::matches).toList();
  }

  /** Whether every change after this revision is still known. */
  public boolean remembers(long revision) {
    return revision >= forgotten;
  }

  /** Passes on the changes after a revision, then each new one that the selection may match. */
  public Cancellable watch(Selection selection, long revision, Consumer<Change> watcher) {
    Deque<Change> missed = new ArrayDeque<>();
    for (Iterator<Change> newest = history.descendingIterator(); newest.hasNext(); ) {
      Change change = newest.next();
      if (change.after().revision() <= revision) {
        break;
      }
      missed.addFirst(change);
    }
    missed.forEach(watcher);
    String slot = slot(selection);
    watchers.put(slot, watcher);
    return () -> watchers.remove(slot, watcher);
  }

  void apply(Change change) {
    Entry before = change.before();
    Entry after = change.after();
    Set<String> slots = slots(after);
    if (before != null) {
      slots(before).forEach(slot -> keysByField.remove(slot, before.key()));
    }
    if (change.removal()) {
      entries.remove(after.key());
    } else {
      entries.put(after.key(), after);
      slots.forEach(slot -> keysByField.put(slot, after.key()));
    }
    history.add(change);
    if (history.size() > HISTORY) {
      forgotten = history.remove().after().revision();
    }
    slots.add(UNINDEXED);
    if (before != null) {
      slots.addAll(slots(before));
    }
    slots.forEach(
        slot -> List.copyOf(watchers.get(slot)).forEach(watcher -> watcher.accept(change)));
    change.forgetFrames();
  }

  private static Set<String> slots(Entry entry) {
    Set<String> slots = new HashSet<>(4);
    for (String field : INDEXED) {
      if (entry.fields().containsKey(field)) {
        slots.add(field + "=" + entry.fields().get(field));
      }
    }
    return slots;
  }

  private static String slot(Selection selection) {
    return INDEXED.stream()
        .flatMap(
            field -> selection.fields().pinned(field).map(value -> field + "=" + value).stream())
        .findFirst()
        .orElse(UNINDEXED);
  }
}
