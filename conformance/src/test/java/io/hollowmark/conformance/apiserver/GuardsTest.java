package io.hollowmark.conformance.apiserver;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.ObjectArrays;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.hollowmark.apiserver.ApiServer;
import io.hollowmark.apiserver.request.Listening;
import io.hollowmark.apiserver.request.Reply;
import io.hollowmark.client.config.ClusterAccess;
import io.hollowmark.client.config.Credentials;
import io.hollowmark.k8s.core.v1.Container;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.patch.JsonPatch;
import io.hollowmark.kube.patch.PatchType;
import io.hollowmark.kube.wire.BoundedDecoder;
import io.hollowmark.kube.wire.Envelope;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.network.RealEnvironment;
import io.hollowmark.runtime.Teardown;
import io.hollowmark.runtime.pki.CertificateAuthority;
import java.net.http.HttpResponse;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the server refuses, and what it warns of. */
class GuardsTest {
  private static final String DEFAULT = "/api/v1/namespaces/default/";
  private static final String WHO_AM_I = "/apis/authentication.k8s.io/v1/selfsubjectreviews";

  @AutoClose private static final Teardown TEARDOWN = new Teardown();
  private static final CertificateAuthority AUTHORITY = CertificateAuthority.create();
  private static ClusterAccess access;
  private static JsonClient admin;
  private static JsonClient anonymous;

  @BeforeAll
  static void start() throws Exception {
    access =
        TEARDOWN
            .add(
                ApiServer.start(
                    TEARDOWN.add(new RealEnvironment()),
                    new ApiServer.Config(Listening.LOOPBACK, AUTHORITY)))
            .admin();
    admin = new JsonClient(access);
    anonymous = new JsonClient(access.as(new Credentials(null, null)));
  }

  @ParameterizedTest
  @CsvSource({
    "/healthz,200",
    "/livez,200",
    "/readyz,200",
    "/version,200",
    "/metrics,401",
    "/api,401",
    "/openapi/v3,401",
    "/api/v1/secrets,401"
  })
  void anonymousCallerGetsOnlyHealthAndVersion(String path, int code) {
    assertThat(send(anonymous, "GET", path, "").statusCode()).isEqualTo(code);
  }

  @Test
  void tokenWorksUnalteredAndWhileItsAccountExists() {
    send(admin, "POST", DEFAULT + "serviceaccounts", "{'metadata':{'name':'robot'}}");
    String bearer =
        "Bearer "
            + admin
                .post(DEFAULT + "serviceaccounts/robot/token", Json.object())
                .body()
                .at("/status/token")
                .asText();
    assertThat(send(anonymous, "POST", WHO_AM_I, "{}", "authorization", bearer).body())
        .contains("system:serviceaccount:default:robot");
    assertThat(send(anonymous, "POST", WHO_AM_I, "{}", "authorization", bearer + "A").statusCode())
        .isEqualTo(401);
    send(admin, "DELETE", DEFAULT + "serviceaccounts/robot", "");
    assertThat(send(anonymous, "POST", WHO_AM_I, "{}", "authorization", bearer).statusCode())
        .isEqualTo(401);
  }

  @Test
  void onlyAnAdministratorMayImpersonate() throws Exception {
    JsonClient user =
        new JsonClient(access.as(Credentials.of(AUTHORITY.client("bob", List.of("team")))));
    assertThat(send(user, "POST", WHO_AM_I, "{}").body()).contains("bob", "team");
    assertThat(send(user, "POST", WHO_AM_I, "{}", "impersonate-user", "alice").statusCode())
        .isEqualTo(403);
    assertThat(send(admin, "POST", WHO_AM_I, "{}", "impersonate-user", "alice").body())
        .contains("alice");
    assertThat(
            send(admin, "POST", WHO_AM_I, "{}", "impersonate-user", "system:serviceaccount:a:b")
                .body())
        .contains("system:serviceaccounts:a");
  }

  @Test
  void selectorOfThousandsOfValuesFitsInTheUrl() {
    String values =
        IntStream.range(0, 20_000).mapToObj(i -> "value-" + i).collect(Collectors.joining(","));

    assertThat(
            admin
                .get(
                    "/api/v1/namespaces?labelSelector=kubernetes.io/metadata.name+in+(default,"
                        + values
                        + ")")
                .body()
                .findValuesAsText("name"))
        .containsExactly("default");
  }

  @ParameterizedTest
  @CsvSource({
    "watch/namespaces/kube-system,kube-system",
    "watch/namespaces/kube-node-lease/configmaps,marker"
  })
  void deprecatedWatchPathIsServed(String path, String name) {
    send(
        admin,
        "POST",
        "/api/v1/namespaces/kube-node-lease/configmaps",
        "{'metadata':{'name':'marker'}}");

    try (Stream<JsonNode> events = admin.watch("/api/v1/" + path)) {
      assertThat(events.findFirst().orElseThrow().at("/object/metadata/name").asText())
          .isEqualTo(name);
    }
  }

  @Test
  void inputPastALimitIsRefusedAndNothingIsStored() {
    String maps = DEFAULT + "configmaps";
    String start = "{'metadata':{'name':'big'},'x':";
    assertRefused(
        send(admin, "POST", maps, start + "'" + "x".repeat(3 << 20) + "'}"),
        413,
        "limit is 3145728");
    assertRefused(
        send(admin, "POST", maps, start + "[".repeat(5000) + "]".repeat(5000) + "}"),
        400,
        "nesting depth");
    assertRefused(
        send(admin, "POST", maps, start + "[" + "0,".repeat(BoundedDecoder.MAX_VALUES) + "0]}"),
        400,
        "250000 values");
    assertRefused(
        admin.raw(
            "POST",
            maps,
            ("x: " + "[".repeat(5000) + "]".repeat(5000)).getBytes(UTF_8),
            "content-type",
            Reply.YAML),
        400,
        "(?i)nest");
    assertThat(admin.get(maps + "/big").code()).isEqualTo(404);

    Pod pod =
        Pod.newBuilder()
            .setMetadata(ObjectMetas.named("default", "big"))
            .setSpec(
                PodSpec.newBuilder()
                    .addAllContainers(
                        Collections.nCopies(
                            BoundedDecoder.MAX_VALUES, Container.getDefaultInstance())))
            .build();
    assertRefused(
        admin.raw(
            "POST",
            DEFAULT + "pods",
            Envelope.wrap(Kinds.POD, pod).toByteArray(),
            "content-type",
            Envelope.CONTENT_TYPE),
        400,
        "250000 values");

    String operations =
        "[" + "{\"op\":\"remove\",\"path\":\"/x\"},".repeat(JsonPatch.MAX_OPERATIONS) + "{}]";
    assertRefused(
        admin.raw(
            "PATCH",
            "/api/v1/namespaces/default",
            operations.getBytes(UTF_8),
            "content-type",
            PatchType.JSON.contentType()),
        413,
        "10000");
  }

  @Test
  void watcherThatReadsLateStillGetsEveryEventInOrder() {
    String secrets = "/api/v1/namespaces/kube-public/secrets";
    List<String> names = IntStream.range(0, 60).mapToObj(i -> "large-" + i).toList();
    try (Stream<JsonNode> events = admin.watch(secrets + "?watch=true&timeoutSeconds=300")) {
      // More than the client's window and the server's queue hold together.
      names.forEach(
          name ->
              send(
                  admin,
                  "POST",
                  secrets,
                  "{'metadata':{'name':'"
                      + name
                      + "'},'data':{'a':'"
                      + "A".repeat(500_000)
                      + "'}}"));
      assertThat(
              events
                  .limit(names.size())
                  .map(event -> event.at("/object/metadata/name").asText())
                  .toList())
          .isEqualTo(names);
    }
  }

  @Test
  void yamlWithAByteOrderMarkAndWindowsLineEndsIsRead() {
    HttpResponse<String> made =
        admin.raw(
            "POST",
            DEFAULT + "configmaps",
            "\uFEFFmetadata:\r\n  name: saved\r\ndata:\r\n  a: é\r\n".getBytes(UTF_8),
            "content-type",
            Reply.YAML);
    assertThat(Json.parse(made.body()).at("/data/a").asText()).isEqualTo("é");
  }

  @Test
  void unknownKeyStaysTextInItsWarning() {
    assertThat(
            send(
                    admin,
                    "POST",
                    DEFAULT + "configmaps",
                    "{'metadata':{'name':'odd'},'a\\r\\nb: c':1}")
                .headers()
                .allValues("warning"))
        .containsExactly("299 - \"unknown field \\\"a??b: c\\\"\"");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      /apis/batch/v1/namespaces/default/cronjobs | CronJob controller | {'schedule':'@daily','jobTemplate':{'spec':{'template':{'spec':{'restartPolicy':'Never','containers':[{'name':'a','image':'a'}]}}}}}
      /apis/autoscaling/v2/namespaces/default/horizontalpodautoscalers | autoscaler | {'maxReplicas':2,'scaleTargetRef':{'kind':'Deployment','name':'a'}}
      /api/v1/namespaces/default/resourcequotas | quota admission | {'hard':{'pods':'1'}}
      /api/v1/namespaces/default/services | load balancer | {'type':'LoadBalancer','ports':[{'port':80}]}
      """)
  void objectThatNeedsAnAbsentControllerIsStoredWithAWarning(
      String path, String absent, String spec) {
    HttpResponse<String> made =
        send(admin, "POST", path, "{'metadata':{'name':'idle'},'spec':" + spec + "}");
    HttpResponse<String> changed =
        admin.raw(
            "PATCH",
            path + "/idle",
            "{\"metadata\":{\"labels\":{\"a\":\"b\"}}}".getBytes(UTF_8),
            "content-type",
            PatchType.MERGE.contentType());
    assertThat(List.of(made, changed))
        .allSatisfy(
            answer ->
                assertThat(answer.headers().allValues("warning"))
                    .singleElement()
                    .asString()
                    .startsWith("299 - ")
                    .contains("nothing in Hollowmark will act on it", absent));
    assertThat(admin.get(path + "/idle").body().at("/metadata/labels/a").asText()).isEqualTo("b");
  }

  @Test
  void repeatedApplyWritesNothingHoweverMuchLaterItComes() {
    String path = DEFAULT + "endpoints/same?fieldManager=operator";
    // The server fills a protocol into this list, which an apply replaces as a whole.
    JsonNode configuration =
        Json.parse(
            "{\"apiVersion\":\"v1\",\"kind\":\"Endpoints\",\"subsets\":[{\"addresses\":[{\"ip\":\"240.0.0.2\"}],\"ports\":[{\"port\":80}]}]}");
    admin.send("PATCH", path, PatchType.APPLY.contentType(), configuration);
    JsonClient.Answer aged =
        admin.send(
            "PATCH",
            path,
            PatchType.JSON.contentType(),
            Json.parse(
                "[{\"op\":\"add\",\"path\":\"/metadata/labels\",\"value\":{\"a\":\"b\"}},{\"op\":\"replace\",\"path\":\"/metadata/managedFields/0/time\",\"value\":\"2020-01-01T00:00:00Z\"}]"));
    assertThat(aged.body().at("/metadata/managedFields/0/time").asText()).startsWith("2020");
    assertThat(admin.send("PATCH", path, PatchType.APPLY.contentType(), configuration))
        .isEqualTo(aged);
  }

  @Test
  void objectThatIsActedOnGetsNoWarning() {
    HttpResponse<String> made =
        send(
            admin,
            "POST",
            DEFAULT + "services",
            "{'metadata':{'name':'plain'},'spec':{'ports':[{'port':80}]}}");
    assertThat(made.statusCode()).isEqualTo(201);
    assertThat(made.headers().allValues("warning")).isEmpty();
  }

  private static void assertRefused(HttpResponse<String> answer, int code, String why) {
    assertThat(answer.body()).containsPattern(why);
    assertThat(answer.statusCode()).isEqualTo(code);
  }

  /** The body is JSON with single quotes. */
  @CanIgnoreReturnValue
  private static HttpResponse<String> send(
      JsonClient client, String method, String path, String body, String... headers) {
    return client.raw(
        method,
        path,
        body.replace('\'', '"').getBytes(UTF_8),
        ObjectArrays.concat(new String[] {"content-type", Reply.JSON}, headers, String.class));
  }
}
