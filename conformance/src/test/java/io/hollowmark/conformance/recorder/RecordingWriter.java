package io.hollowmark.conformance.recorder;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.hollowmark.conformance.nodes.AuditLog;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.node.audit.AuditEvent;
import io.hollowmark.node.fidelity.Recording;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Turns the audit entries of one session into the text of a recording, with one request to a line.
 */
final class RecordingWriter {
  private static final Pattern HEX = Pattern.compile("\\p{XDigit}{64}");
  private static final String NODE_ADDRESS = "192.0.2.10";
  private static final Map<String, String> HOST_FACTS =
      Map.of(
          "machineID",
          "00000000000000000000000000000001",
          "systemUUID",
          "00000000-0000-0000-0000-000000000002",
          "bootID",
          "00000000-0000-0000-0000-000000000001",
          "kernelVersion",
          "6.1.0",
          "osImage",
          "Linux");

  private final Recording stored;
  private final Instant origin;
  private final String node;
  private final String namespace;
  private final Set<String> shownInFull = new LinkedHashSet<>();

  /**
   * @param node its name, which is also its address
   */
  RecordingWriter(Recording stored, Instant origin, String node, String namespace) {
    this.stored = stored;
    this.origin = origin;
    this.node = node;
    this.namespace = namespace;
  }

  static double seconds(Instant from, Instant to) {
    return Math.round(Duration.between(from, to).toMillis() / 10.0) / 100.0;
  }

  String write(List<JsonNode> steps, List<JsonNode> auditEntries) {
    // A watch that has ended has two entries, and the later one says when.
    Map<String, JsonNode> latest = new LinkedHashMap<>();
    auditEntries.forEach(entry -> latest.put(entry.path("auditID").asText(), entry));
    String requests =
        latest.values().stream()
            .sorted(Comparator.comparing(entry -> AuditLog.event(entry).time()))
            .filter(
                entry -> {
                  AuditEvent event = AuditLog.event(entry);
                  return stored.covers(
                      event.at(Instant.EPOCH.plus(Duration.between(origin, event.time()))));
                })
            .map(entry -> request(entry).toString())
            .collect(joining(",\n"));
    return "{\"case\":%s,\"about\":%s,\n\"steps\":[\n%s\n],\n\"requests\":[\n%s\n]}\n"
        .formatted(
            TextNode.valueOf(stored.name()),
            TextNode.valueOf(stored.about()),
            steps.stream().map(JsonNode::toString).collect(joining(",\n")),
            neutral(requests));
  }

  private ObjectNode request(JsonNode entry) {
    AuditEvent event = AuditLog.event(entry);
    ObjectNode request =
        Json.object()
            .put("t", seconds(origin, event.time()))
            .put("verb", event.verb())
            .put("uri", event.uri())
            .put("code", event.code());
    if (event.verb().equals("watch") && entry.path("stage").asText().equals("ResponseComplete")) {
      request.put(
          "openSeconds",
          seconds(event.time(), Instant.parse(entry.path("stageTimestamp").asText())));
    }
    JsonNode body = event.body();
    if (body.isMissingNode()) {
      return request;
    }
    if (event.what().endsWith("/status")) {
      request.put("bytes", Json.bytes(body).size()).set("body", body);
    } else if (shownInFull.add(event.what())) {
      request.set("body", body);
    } else if (event.what().equals("create events")) {
      ObjectNode summary = body.<ObjectNode>deepCopy().retain("type", "reason", "message");
      if (body.path("involvedObject").has("fieldPath")) {
        summary.set("fieldPath", body.at("/involvedObject/fieldPath"));
      }
      request.set("event", summary);
    }
    return request;
  }

  /** Replaces what tells of this machine and this session. */
  private String neutral(String requests) {
    String text =
        requests
            .replaceAll(
                "(\"(?:ip|hostIP|podIP|InternalIP\",\"address)\":\")" + Pattern.quote(node),
                "$1" + NODE_ADDRESS)
            .replace(node, Recording.NODE)
            .replace(namespace, "demo")
            .replaceAll("\"request\":\"[^\"]*\"", "\"request\":\"<base64 PEM>\"");
    for (Map.Entry<String, String> fact : HOST_FACTS.entrySet()) {
      text = text.replaceAll("(\"" + fact.getKey() + "\":\")[^\"]*", "$1" + fact.getValue());
    }
    Map<String, String> ids = new LinkedHashMap<>();
    return HEX.matcher(text)
        .replaceAll(
            hex -> ids.computeIfAbsent(hex.group(), unused -> "<hex" + (ids.size() + 1) + ">"));
  }
}
