package io.hollowmark.kube.client;

/**
 * Hears of every attempt that a client makes, but for watches. It is called on the client's loop.
 */
@FunctionalInterface
public interface CallObserver {
  CallObserver NONE = (call, code, nanos) -> {};

  /** The code is 0 if no answer came. The time leaves out the client's own rate limiting. */
  void finished(Call call, int code, long nanos);
}
