package io.hollowmark.runtime.http;

/** The caller's hold on a request that is under way. After its end, both methods do nothing. */
@FunctionalInterface
public interface Exchange {
  /** For a request that was answered at once. */
  Exchange DONE = () -> {};

  /** The caller has gone away. */
  void cancel();

  /** The response writer was full, and has room again. */
  default void resume() {}
}
