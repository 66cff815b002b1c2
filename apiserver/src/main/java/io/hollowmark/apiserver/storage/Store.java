package io.hollowmark.apiserver.storage;

import io.hollowmark.runtime.loop.Future;
import java.util.Optional;

/**
 * Keeps objects under one rising revision, and shows them in watch caches. Confined to the server's
 * loop.
 */
public interface Store extends AutoCloseable {
  /** The watch caches, which may lag behind other servers' writes. */
  WatchCaches caches();

  /**
   * Completes once the watch caches show every write that any server had acknowledged before the
   * call.
   */
  Future<Void> catchUp();

  /**
   * Empty if another write came first. Either way the watch caches show the winner by the time it
   * completes.
   */
  Future<Optional<Entry>> write(Write write);

  @Override
  void close();
}
