package io.hollowmark.node.fidelity;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Iterables;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.node.scripted.Sent;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * What kubelet 1.34.3 sent in one situation, on the node {@code node-1}.
 *
 * @param steps what other clients did, each at its second {@code t}
 */
record Recording(String name, List<JsonNode> steps, List<Sent> requests) {
  static final String NODE = "node-1";

  static List<Recording> all() {
    try (Stream<Path> files = Files.list(Path.of("src/test/resources/kubelet"))) {
      List<Recording> all = new ArrayList<>();
      for (Path file : files.sorted().toList()) {
        JsonNode json = Json.parse(Files.readString(file));
        all.add(
            new Recording(
                json.get("case").asText(),
                json.path("steps").valueStream().toList(),
                json.get("requests").valueStream().map(Recording::request).toList()));
      }
      return all;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static Duration time(JsonNode step) {
    return Duration.ofMillis(Math.round(1000 * step.get("t").asDouble()));
  }

  /** When the recording began, which for one case is after the kubelet's start. */
  Duration from() {
    return Duration.ofSeconds(name.equals("node-idle") ? 15 : 0);
  }

  Duration until() {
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

  private static Sent request(JsonNode request) {
    return new Sent(
        Instant.EPOCH.plus(time(request)),
        "",
        "",
        request.get("verb").asText(),
        request.get("uri").asText(),
        request.path("code").asInt(),
        request.has("event") ? request.get("event") : request.path("body"));
  }
}
