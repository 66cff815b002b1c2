package io.hollowmark.scheduler.plugin;

/** Orders the queue. All profiles must enable the same one. */
public interface QueueSort extends Plugin {
  /**
   * Keys are compared element by element, and the lowest goes first. Equals go in the order in
   * which they were queued.
   */
  long[] sortKey(PodView pod);
}
