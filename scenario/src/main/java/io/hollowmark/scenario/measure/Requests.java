package io.hollowmark.scenario.measure;

import java.time.Duration;
import java.util.Optional;

/**
 * One sort of request, and how long it took.
 *
 * @param by on the server, the scope; at our clients, who sent it
 * @param resource such as {@code pods} or {@code pods/status}
 * @param slow how many took longer than the objective
 */
public record Requests(String verb, String resource, String by, Latency latency, long slow) {
  /** Upstream's limit for the 99th percentile. Empty for a request that is meant to last. */
  public static Optional<Duration> objective(String verb) {
    return switch (verb) {
      case "WATCH", "WATCHLIST", "CONNECT", "PROXY" -> Optional.empty();
      case "LIST", "DELETECOLLECTION" -> Optional.of(Duration.ofSeconds(30));
      default -> Optional.of(Duration.ofSeconds(1));
    };
  }
}
