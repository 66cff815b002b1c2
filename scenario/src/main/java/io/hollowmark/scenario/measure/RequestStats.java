package io.hollowmark.scenario.measure;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The count and latency of the requests with one verb and resource.
 *
 * @param by on the server, the scope; at our clients, who sent it
 * @param resource such as {@code pods} or {@code pods/status}
 * @param slow how many took longer than the objective
 * @param requestBytes of all their bodies together
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record RequestStats(
    String verb,
    String resource,
    String by,
    Latency latency,
    long slow,
    @Nullable Long requestBytes,
    @Nullable Long responseBytes) {
  /** As a server counts them, without their sizes. */
  public RequestStats(String verb, String resource, String by, Latency latency, long slow) {
    this(verb, resource, by, latency, slow, null, null);
  }

  /** Upstream's limit for the 99th percentile. Empty for a request that is meant to last. */
  public static Optional<Duration> objective(String verb) {
    return switch (verb) {
      case "WATCH", "WATCHLIST", "CONNECT", "PROXY" -> Optional.empty();
      case "LIST", "DELETECOLLECTION" -> Optional.of(Duration.ofSeconds(30));
      default -> Optional.of(Duration.ofSeconds(1));
    };
  }
}
