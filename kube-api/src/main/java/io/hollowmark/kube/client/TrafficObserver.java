package io.hollowmark.kube.client;

/**
 * Hears of every request that any client of a process sends, but for watches. It is called on that
 * client's loop.
 */
@FunctionalInterface
public interface TrafficObserver {
  /**
   * Hears of one request.
   *
   * @param caller the first word of the client's user agent
   * @param nanos until the answer or the failure, without the client's own rate limiting
   */
  void finished(String caller, Call call, long nanos);
}
