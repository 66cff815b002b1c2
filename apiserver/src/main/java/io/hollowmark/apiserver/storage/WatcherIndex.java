package io.hollowmark.apiserver.storage;

import static com.google.common.collect.ImmutableSet.toImmutableSet;

import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.select.Requirement;
import io.hollowmark.kube.select.Selector;
import io.hollowmark.runtime.loop.Cancellable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Files each watcher under the narrowest thing that it selects, so that a write visits only those
 * that may want it.
 */
final class WatcherIndex {
  private enum By {
    KEY,
    NAME,
    FIELD,
    LABEL,
    NAMESPACE
  }

  private record IndexKey(By by, String name, String value) {}

  /** A field that watchers pin, and a way to read it. */
  private record Pin(SelectionPredicate reader, Set<Watcher> watchers) {}

  private final Map<IndexKey, Set<Watcher>> byIndexKey = new LinkedHashMap<>();
  private final Map<String, Pin> pinnedFields = new LinkedHashMap<>();

  Cancellable add(SelectionPredicate selection, Watcher watcher) {
    List<IndexKey> own = byIndexKey(selection);
    IndexKey first = own.get(0);
    own.forEach(
        indexKey ->
            byIndexKey.computeIfAbsent(indexKey, unused -> new LinkedHashSet<>(2)).add(watcher));
    if (first.by == By.FIELD) {
      pinnedFields
          .computeIfAbsent(first.name, unused -> new Pin(selection, new LinkedHashSet<>()))
          .watchers
          .add(watcher);
    }
    return () -> {
      own.forEach(
          indexKey ->
              byIndexKey.computeIfPresent(
                  indexKey,
                  (unused, watchers) ->
                      watchers.remove(watcher) && watchers.isEmpty() ? null : watchers));
      pinnedFields.computeIfPresent(
          first.name,
          (unused, pin) -> pin.watchers.remove(watcher) && pin.watchers.isEmpty() ? null : pin);
    };
  }

  Set<Watcher> all() {
    return byIndexKey.values().stream().flatMap(Set::stream).collect(toImmutableSet());
  }

  /** A copy, in which each watcher appears once. */
  Collection<Watcher> concernedBy(StorageEvent change) {
    if (byIndexKey.isEmpty()) {
      return List.of();
    }
    Entry after = change.after();
    List<Watcher> found = new ArrayList<>();
    collect(By.KEY, "", after.key(), found);
    collect(By.NAME, "", after.name(), found);
    collect(By.NAMESPACE, "", "", found);
    if (!after.namespace().isEmpty()) {
      collect(By.NAMESPACE, "", after.namespace(), found);
    }
    collectByContent(after, found);
    Entry before = change.before();
    if (before == null
        || (pinnedFields.keySet().stream().allMatch(after.selectable().fields()::containsKey)
            && before.selectable().equals(after.selectable()))) {
      return found;
    }
    Set<Watcher> distinct = new LinkedHashSet<>(found);
    collectByContent(before, distinct);
    return distinct;
  }

  private void collectByContent(Entry entry, Collection<Watcher> into) {
    entry.selectable().labels().forEach((key, value) -> collect(By.LABEL, key, value, into));
    pinnedFields.forEach(
        (field, pin) -> collect(By.FIELD, field, pin.reader.field(entry, field), into));
  }

  private void collect(By by, String name, String value, Collection<Watcher> into) {
    into.addAll(byIndexKey.getOrDefault(new IndexKey(by, name, value), Set.of()));
  }

  /** An object is in at most one of them. */
  private static List<IndexKey> byIndexKey(SelectionPredicate selection) {
    Optional<String> name = selection.fields().pinned(SelectionPredicate.NAME);
    if (name.isPresent()) {
      return List.of(
          new IndexKey(
              selection.namespace().isEmpty() ? By.NAME : By.KEY,
              "",
              ObjectMetas.key(selection.namespace(), name.get())));
    }
    return selection
        .fields()
        .pinned(SelectionPredicate.NODE)
        .map(node -> List.of(new IndexKey(By.FIELD, SelectionPredicate.NODE, node)))
        .or(() -> listed(By.LABEL, selection.labels()))
        .or(() -> listed(By.FIELD, selection.fields()))
        .orElseGet(() -> List.of(new IndexKey(By.NAMESPACE, "", selection.namespace())));
  }

  private static Optional<List<IndexKey>> listed(By by, Selector selector) {
    return selector.requirements().stream()
        .filter(each -> each.operator() == Requirement.Operator.IN && !each.values().isEmpty())
        .findFirst()
        .map(
            each ->
                each.values().stream().map(value -> new IndexKey(by, each.key(), value)).toList());
  }
}
