package io.hollowmark.apiserver.store;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The latest changes to one resource, up to a budget of memory. */
final class History {
  static final long MAX_BYTES = 48 << 20;
  static final int MAX_CHANGES = 25_000;

  /** Slots before {@code oldest} are cleared. */
  private final List<@Nullable Change> changes = new ArrayList<>();

  private int oldest;
  private long bytes;
  private long forgotten;

  /** Knows of the changes after this revision. */
  History(long revision) {
    forgotten = revision;
  }

  boolean remembers(long revision) {
    return revision >= forgotten;
  }

  void add(Change change) {
    changes.add(change);
    bytes += change.weight();
    while (bytes > MAX_BYTES || changes.size() - oldest > MAX_CHANGES) {
      Change dropped = requireNonNull(changes.set(oldest++, null));
      bytes -= dropped.weight();
      forgotten = dropped.after().revision();
    }
    if (oldest > changes.size() / 2) {
      changes.subList(0, oldest).clear();
      oldest = 0;
    }
  }

  /** Oldest first. A view, which the next write spoils. */
  List<Change> after(long revision) {
    List<Change> kept =
        Lists.transform(changes.subList(oldest, changes.size()), Objects::requireNonNull);
    int found =
        Collections.binarySearch(
            Lists.transform(kept, change -> change.after().revision()), revision);
    return kept.subList(found < 0 ? -found - 1 : found + 1, kept.size());
  }
}
