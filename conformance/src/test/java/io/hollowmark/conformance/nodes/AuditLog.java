package io.hollowmark.conformance.nodes;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.node.audit.AuditEvent;
import java.io.IOException;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The audit log of a kube-apiserver. */
public record AuditLog(Path folder) {
  private static final String POLICY =
      """
      apiVersion: audit.k8s.io/v1
      kind: Policy
      omitStages: [RequestReceived]
      rules:
        - {level: None, users: ["system:apiserver"]}
        - {level: Request}
      """;

  /** Writes the policy, and returns the server's flags. */
  public List<String> flags() throws IOException {
    return List.of(
        "--audit-log-path=" + file(),
        "--audit-log-maxsize=10000",
        "--audit-policy-file=" + Files.writeString(folder.resolve("policy.yaml"), POLICY));
  }

  /**
   * The entries that have been written whole. A watch has one for its start and one for its end.
   */
  public List<JsonNode> entries() throws IOException {
    return lines().map(Json::parse).toList();
  }

  /** The same for one user, without the cost of parsing the others'. */
  public List<JsonNode> entriesOf(String user) throws IOException {
    String mark = "\"user\":{\"username\":\"" + user + "\"";
    return lines().filter(line -> line.contains(mark)).map(Json::parse).toList();
  }

  /** The first entry of each request, by its audit id. */
  public Map<String, JsonNode> requests() throws IOException {
    Map<String, JsonNode> requests = new LinkedHashMap<>();
    entries().forEach(entry -> requests.putIfAbsent(entry.path("auditID").asText(), entry));
    return requests;
  }

  public static AuditEvent event(JsonNode entry) {
    return new AuditEvent(
        Instant.parse(entry.path("requestReceivedTimestamp").asText()),
        entry
            .path(entry.has("impersonatedUser") ? "impersonatedUser" : "user")
            .path("username")
            .asText(),
        entry.path("userAgent").asText(),
        entry.path("verb").asText(),
        URLDecoder.decode(entry.path("requestURI").asText(), UTF_8),
        entry.at("/responseStatus/code").asInt(),
        entry.path("requestObject"));
  }

  private Stream<String> lines() throws IOException {
    String text = new String(Files.readAllBytes(file()), UTF_8);
    return text.substring(0, text.lastIndexOf('\n') + 1).lines();
  }

  private Path file() {
    return folder.resolve("audit.log");
  }
}
