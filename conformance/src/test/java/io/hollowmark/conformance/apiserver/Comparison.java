package io.hollowmark.conformance.apiserver;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import com.google.common.base.Splitter;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.kube.yaml.YamlFile;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Sends each request to both servers, and collects the answers that differ. Bodies are YAML. */
final class Comparison {
  /**
   * What must agree of an answer: its code, its message or the part that was asked for, and its
   * warnings.
   */
  record Verdict(int code, String message, List<String> warnings) {}

  private final ServerPair servers;
  private final List<String> differences = new ArrayList<>();
  private final List<Verdict> verdicts = new ArrayList<>();

  Comparison(ServerPair servers) {
    this.servers = servers;
  }

  static JsonNode yaml(String text) {
    return YamlFile.parse("test", text).toJson();
  }

  /** Makes an object that both must accept. */
  void create(String path, String body) {
    for (JsonClient server : List.of(servers.upstream, servers.ours)) {
      JsonClient.Answer made = server.post(path, yaml(body));
      assertThat(made.code()).as("%s: %s", body, made.body()).isEqualTo(201);
    }
  }

  /** Makes a namespace with its default service account, and returns its path. */
  String namespace(String name, String labels) {
    create("/api/v1/namespaces", "{metadata: {name: " + name + ", labels: {" + labels + "}}}");
    create("/api/v1/namespaces/" + name + "/serviceaccounts", "{metadata: {name: default}}");
    return "/api/v1/namespaces/" + name;
  }

  /**
   * Waits until upstream's informers have seen the object that makes it answer so, and with it all
   * earlier ones of that kind.
   */
  void settle(int code, String method, String path, String body, String... user) {
    settle(verdict -> verdict.code() == code, method, path, body, user);
  }

  void settle(Predicate<Verdict> settled, String method, String path, String body, String... user) {
    await()
        .atMost(Duration.ofMinutes(1))
        .pollDelay(Duration.ZERO)
        .until(() -> send(servers.upstream, method, path, body, List.of(), user), settled);
  }

  /**
   * @param user whom to impersonate, followed by its groups
   */
  void compare(String method, String path, String body, String... user) {
    compare(List.of(), method, path, body, user);
  }

  /** Also compares these parts of a successful answer, given as JSON pointers. */
  void compare(List<String> parts, String method, String path, String body, String... user) {
    Verdict expected = send(servers.upstream, method, path, body, parts, user);
    Verdict found = send(servers.ours, method, path, body, parts, user);
    verdicts.add(expected);
    if (!found.equals(expected)) {
      differences.add(
          "%s %s %s %s\n  upstream: %s\n  ours:     %s\n"
              .formatted(List.of(user), method, path, body, expected, found));
    }
  }

  /** The texts show that the requests reached the checks that the test is about. */
  void assertSame(String... someMessages) {
    assertThat(differences.stream().limit(10).collect(joining()))
        .as("%d of %d differ", differences.size(), verdicts.size())
        .isEmpty();
    assertThat(verdicts).anyMatch(verdict -> verdict.code() < 300);
    assertThat(verdicts.toString()).contains(someMessages);
  }

  private static Verdict send(
      JsonClient server,
      String method,
      String path,
      String body,
      List<String> parts,
      String... user) {
    List<String> headers =
        new ArrayList<>(
            List.of(
                "content-type",
                method.equals("PATCH") ? "application/merge-patch+json" : "application/json"));
    for (int i = 0; i < user.length; i++) {
      headers.addAll(List.of(i == 0 ? "impersonate-user" : "impersonate-group", user[i]));
    }
    HttpResponse<String> response =
        server.raw(
            method,
            path,
            body.isEmpty() ? new byte[0] : Json.bytes(yaml(body)).toByteArray(),
            headers.toArray(String[]::new));
    JsonNode answer = response.body().startsWith("{") ? Json.parse(response.body()) : Json.object();
    return new Verdict(
        response.statusCode(),
        response.statusCode() >= 300
            ? unordered(answer.path("message").asText())
            : parts.stream().map(part -> sorted(answer.at(part))).toList().toString(),
        response.headers().allValues("warning").stream()
            .filter(
                line ->
                    line.matches(
                        ".*(PodSecurity|Validation failed|other pod|: host|: privileged).*"))
            .toList());
  }

  /** Upstream lists several errors in the order of a Go map. */
  private static String unordered(String message) {
    Matcher list = Pattern.compile("(.*? is (?:forbidden|invalid): )\\[(.*)]").matcher(message);
    return list.matches()
        ? list.group(1) + Splitter.on(", ").splitToStream(list.group(2)).sorted().toList()
        : message;
  }

  /** Without the order of keys and elements, and without empty strings, which Go leaves out. */
  static String sorted(JsonNode value) {
    return value.isObject()
        ? value
            .propertyStream()
            .filter(each -> !each.getValue().equals(TextNode.valueOf("")))
            .map(each -> each.getKey() + "=" + sorted(each.getValue()))
            .sorted()
            .toList()
            .toString()
        : value.isArray()
            ? value.valueStream().map(Comparison::sorted).sorted().toList().toString()
            : value.asText("");
  }
}
