package io.hollowmark.node.fidelity;

import static java.util.stream.Collectors.toCollection;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import com.google.common.collect.Multiset;
import com.google.common.collect.TreeMultiset;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.node.audit.AuditEvent;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Requests, less what differs from one host or run to the next.
 *
 * @param counts by verb, resource and query; new Events also by their reason
 * @param patches the bodies of the status patches, in order
 */
public record RequestSummary(Multiset<String> counts, List<JsonNode> patches) {
  private static final Set<String> HOST_EVENTS = Set.of("CgroupV1", "InvalidDiskCapacity");
  private static final Set<String> TIMES =
      Set.of("lastHeartbeatTime", "lastTransitionTime", "lastProbeTime");
  private static final Set<String> DRAWN =
      Set.of(
          "uid",
          "containerID",
          "imageID",
          "ip",
          "podIP",
          "hostIP",
          "startTime",
          "startedAt",
          "finishedAt");

  /** What the Node authorizer refused does not count. */
  public static RequestSummary of(List<AuditEvent> requests) {
    List<AuditEvent> counted =
        requests.stream()
            .filter(
                sent ->
                    sent.code() != 403
                        && !HOST_EVENTS.contains(sent.body().path("reason").asText()))
            .toList();
    return new RequestSummary(
        counted.stream()
            .flatMap(
                sent ->
                    sent.what().equals("create events")
                        ? Stream.of(key(sent), "event " + sent.body().path("reason").asText())
                        : Stream.of(key(sent)))
            .collect(toCollection(TreeMultiset::create)),
        counted.stream()
            .filter(sent -> sent.what().endsWith("/status"))
            .takeWhile(sent -> !sent.body().isMissingNode())
            .map(sent -> shape(sent.body()))
            .toList());
  }

  private static String key(AuditEvent sent) {
    Map<String, String> query =
        Maps.transformEntries(
            new TreeMap<>(
                Maps.toMap(
                    sent.info().params().names(),
                    name -> Iterables.getOnlyElement(sent.info().params().all(name)))),
            (name, value) ->
                switch (name) {
                  case "timeout" -> sent.verb().equals("watch") ? "T" : value;
                  case "timeoutSeconds" ->
                      Integer.parseInt(value) / 300 == 1
                          ? "300..600"
                          : Integer.parseInt(value) / 1800 == 1 ? "1800..3600" : value;
                  case "resourceVersion" -> value.equals("0") ? value : "V";
                  default -> value.replaceAll("csr-\\w+", "csr");
                });
    return sent.what() + (query.isEmpty() ? "" : " " + query);
  }

  /** A condition's times are sent only when the second has changed, so they are left out. */
  private static JsonNode shape(JsonNode body) {
    if (body.isTextual()) {
      return TextNode.valueOf(
          body.asText()
              .replaceAll("kube-api-access-\\w+", "kube-api-access")
              .replaceAll("p_[\\w-]+\\([\\w-]+\\)", "POD"));
    }
    if (body.isArray()) {
      return Json.array().addAll(body.valueStream().map(RequestSummary::shape).toList());
    }
    if (!body.isObject()) {
      return body;
    }
    ObjectNode shape = Json.object();
    body.forEachEntry(
        (key, value) -> {
          if (key.equals("conditions")) {
            shape
                .putArray(key)
                .addAll(
                    shape(value).valueStream().filter(condition -> condition.size() > 1).toList());
          } else if (!TIMES.contains(key)) {
            shape.set(
                key,
                DRAWN.contains(key) && !value.asText().isEmpty()
                    ? TextNode.valueOf("…")
                    : shape(value));
          }
        });
    return shape;
  }
}
