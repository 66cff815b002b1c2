package io.hollowmark.controllers.queue;

import io.hollowmark.runtime.Backoff;
import java.time.Duration;

/**
 * The pace of one work queue.
 *
 * @param workers how many reconciles may run at once
 * @param backoff the delay after a key's reconcile fails
 * @param limitsRetries whether the retries of all keys also share client-go's 10 a second
 */
public record QueueOptions(String name, int workers, Backoff backoff, boolean limitsRetries) {
  /** With client-go's default rate limiter for controllers. */
  public static QueueOptions of(String name, int workers) {
    return new QueueOptions(
        name, workers, new Backoff(Duration.ofMillis(5), Duration.ofSeconds(1000), 0), true);
  }

  public QueueOptions withBackoff(Duration first, Duration limit) {
    return new QueueOptions(name, workers, new Backoff(first, limit, 0), limitsRetries);
  }

  public QueueOptions withoutRetryLimit() {
    return new QueueOptions(name, workers, backoff, false);
  }
}
