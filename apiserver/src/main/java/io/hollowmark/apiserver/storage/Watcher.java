package io.hollowmark.apiserver.storage;

/** Hears of a watch cache's changes, in order. It must not write to the store before it returns. */
public interface Watcher {
  /** May also be called for a change that the watcher's selection does not match. */
  void changed(StorageEvent change);

  /** The watch cache was loaded anew, and changes were missed. */
  void missedChanges();
}
