package io.hollowmark.runtime;

import com.google.common.collect.ListMultimap;
import com.google.common.collect.MultimapBuilder;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import java.util.List;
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
  private final ListMultimap<String, TokenBucket> rateLimiters =
      MultimapBuilder.linkedHashKeys().arrayListValues().build();
  private volatile @Nullable RequestObserver observer;

  /** Its meters record nothing until a registry is added to it. */
  public CompositeMeterRegistry meters() {
    return meters;
  }

  /** Lets a run see when this client is waiting for its rate limit. */
  public synchronized void addRateLimiter(String client, TokenBucket limiter) {
    rateLimiters.put(client, limiter);
  }

  /** Several, where each partition has a client of this name. */
  public synchronized List<TokenBucket> rateLimiters(String client) {
    return List.copyOf(rateLimiters.get(client));
  }

  /** Takes the place of any earlier observer. */
  public void observe(@Nullable RequestObserver other) {
    observer = other;
  }

  public @Nullable RequestObserver observer() {
    return observer;
  }
}
