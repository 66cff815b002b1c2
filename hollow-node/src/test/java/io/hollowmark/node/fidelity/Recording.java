package io.hollowmark.node.fidelity;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Iterables;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.node.audit.AuditEvent;
import io.hollowmark.testkit.Outside;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What kubelet 1.34.3 sent in one situation, on the node {@code node-1}.
 *
 * @param steps what other clients did, each at its second {@code t}
 */
public record Recording(
    String name, String about, List<JsonNode> steps, List<AuditEvent> requests) {
  public static final String NODE = "node-1";

  /** What a kubelet asks for whether or not it has pods. */
  private static final Set<String> ROUTINE =
      Set.of("leases", "nodes", "services", "csidrivers", "runtimeclasses");

  /** The stored recordings, by name. */
  public static List<Recording> all() {
    try (Stream<Path> files =
        Files.list(Outside.root().resolve("hollow-node/src/test/resources/kubelet"))) {
      return files.sorted().map(Recording::read).toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public static Recording read(Path file) {
    try {
      JsonNode json = Json.parse(Files.readString(file));
      return new Recording(
          json.get("case").asText(),
          json.get("about").asText(),
          json.path("steps").valueStream().toList(),
          json.get("requests").valueStream().map(Recording::request).toList());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * Whether a request of the node belongs in this recording.
   *
   * @param request its time counts from the epoch, which stands for second 0
   */
  public boolean covers(AuditEvent request) {
    Duration time = Duration.between(Instant.EPOCH, request.time());
    if (time.compareTo(from()) < 0 || time.compareTo(until()) >= 0) {
      return false;
    }
    String resource = request.info().resource();
    return switch (name) {
      case "kube-proxy" -> request.agent().startsWith("kube-proxy/");
      case "node-tls-bootstrap" ->
          request.byKubelet() && resource.equals("certificatesigningrequests");
      // Renewals are routine until the Lease is deleted.
      case "node-edited" ->
          request.byKubelet() && !(request.what().equals("update leases") && time.toSeconds() < 88);
      default ->
          request.byKubelet()
              && !(name.startsWith("pod-")
                  && (ROUTINE.contains(resource) || request.what().equals("watch pods")));
    };
  }

  public static Duration time(JsonNode step) {
    return Duration.ofMillis(Math.round(1000 * step.get("t").asDouble()));
  }

  /** When the recording began, which for one case is after the kubelet's start. */
  Duration from() {
    return Duration.ofSeconds(name.equals("node-idle") ? 15 : 0);
  }

  public Duration until() {
    return switch (name) {
      case "node-startup", "node-tls-bootstrap" -> Duration.ofSeconds(15);
      case "node-idle" -> Duration.ofSeconds(915);
      case "kube-proxy" -> Duration.ofMinutes(13);
      default -> {
        JsonNode last = Iterables.getLast(steps);
        yield time(last)
            .plusSeconds(
                last.get("do").asText().equals("end")
                    ? 0
                    : name.equals("pod-delete-ignores-sigterm") ? 36 : 6);
      }
    };
  }

  @Override
  public String toString() {
    return name;
  }

  private static AuditEvent request(JsonNode request) {
    return new AuditEvent(
        Instant.EPOCH.plus(time(request)),
        "",
        "",
        request.get("verb").asText(),
        request.get("uri").asText(),
        request.path("code").asInt(),
        request.has("event") ? request.get("event") : request.path("body"));
  }
}
