package io.hollowmark.runtime;

import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import org.jspecify.annotations.Nullable;

/** What the components of one environment report about themselves. Safe for any thread. */
public final class Telemetry {
  /** Hears of every API request but for watches, on the loop of the client that sent it. */
  @FunctionalInterface
  public interface RequestObserver {
    void finished(FinishedRequest request);
  }

  /**
   * One request, as its client saw it.
   *
   * @param caller the first word of the client's user agent
   * @param resource such as {@code pods/status}; empty outside the resources
   * @param nanos until the answer or the failure, without the client's own rate limiting
   */
  public record FinishedRequest(
      String caller,
      String verb,
      String resource,
      long nanos,
      int requestBytes,
      int responseBytes) {}

  private final CompositeMeterRegistry meters = new CompositeMeterRegistry();
  private volatile @Nullable RequestObserver observer;

  /** Its meters record nothing until a registry is added to it. */
  public CompositeMeterRegistry meters() {
    return meters;
  }

  /** Takes the place of any earlier observer. */
  public void observe(@Nullable RequestObserver other) {
    observer = other;
  }

  public @Nullable RequestObserver observer() {
    return observer;
  }
}
