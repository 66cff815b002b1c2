package io.hollowmark.proxy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import com.google.protobuf.ByteString;
import io.hollowmark.apiserver.request.Listening;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.Call;
import io.hollowmark.client.Query;
import io.hollowmark.client.Transport;
import io.hollowmark.client.config.ClusterAccess;
import io.hollowmark.client.config.Credentials;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.kube.yaml.YamlFile;
import io.hollowmark.network.RealEnvironment;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.http.Exchange;
import io.hollowmark.runtime.http.Headers;
import io.hollowmark.runtime.http.Payload;
import io.hollowmark.runtime.http.Request;
import io.hollowmark.runtime.http.RequestHandler;
import io.hollowmark.runtime.http.ResponseWriter;
import io.hollowmark.runtime.http.Server;
import io.hollowmark.runtime.loop.Loop;
import io.hollowmark.runtime.pki.CertificateAuthority;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The proxy in front of a backend that the test plays. */
class ProxyTest {
  private static final String PODS = "/api/v1/namespaces/a/pods";
  private static Environment environment;

  /** Another one, so that the proxy reaches its backend over a socket. */
  private static Environment elsewhere;

  private final CertificateAuthority authority = CertificateAuthority.create();
  private final CertificateAuthority clients = CertificateAuthority.create();
  private final Loop loop = elsewhere.newServerLoop();
  private final List<Request> received = new CopyOnWriteArrayList<>();
  private volatile RequestHandler backend = (request, response) -> answer(response, 200, "{}");
  private Server server;
  private Proxy proxy;

  @BeforeAll
  static void startEnvironment() {
    environment = new RealEnvironment();
    elsewhere = new RealEnvironment();
  }

  @AfterAll
  static void stopEnvironment() {
    environment.close();
    elsewhere.close();
  }

  @BeforeEach
  void start() {
    server = listen(0);
    ClusterAccess access =
        ClusterAccess.of(
            server.address(), authority.trust(), Credentials.ofToken("the-proxy's-own"));
    proxy =
        Proxy.start(
            environment,
            new ProxyConfig(
                Map.of("main", access),
                List.of("tenant"),
                List.of(new Route(Match.of(List.of(), List.of(), List.of("a", "")), "main")),
                List.of()),
            new Proxy.Options(
                Listening.LOOPBACK,
                authority,
                clients.trust(),
                7,
                new io.micrometer.core.instrument.simple.SimpleMeterRegistry()));
  }

  @AfterEach
  void stop() {
    proxy.close();
    loop.await(server::stop);
  }

  @Test
  void watchOverWebSocketGetsOneMessageForEachEventHoweverTheBackendCutsThem() throws Exception {
    backend =
        (request, response) -> {
          response.begin(200, Headers.of("content-type", "application/json"));
          List.of("{\"a\":1}\n{\"b\"", ":2}\n")
              .forEach(part -> response.write(List.of(ByteString.copyFromUtf8(part))));
          response.end();
          return Exchange.DONE;
        };

    assertThat(new Web(proxy.admin()).messages(PODS + "?watch=true"))
        .containsExactly("{\"a\":1}\n", "{\"b\":2}\n");
    assertThat(received.get(0).headers().toString()).doesNotContain("upgrade", "websocket");
  }

  @ParameterizedTest
  @EnumSource(java.net.http.HttpClient.Version.class)
  void bodiesOfAnySizePassUntouchedBothWays(java.net.http.HttpClient.Version version)
      throws Exception {

    Web web = new Web(proxy.admin(), version);
    for (int size : List.of(0, 100, 5 << 20)) {
      byte[] body = new byte[size];
      new Random(size).nextBytes(body);
      // Whole, because this client reads no answer before it has sent its request.
      backend =
          (request, response) -> {
            request
                .body()
                .read(size)
                .onSuccess(
                    whole -> response.send(201, Headers.of("warning", "299 - \"kept\""), whole));
            return Exchange.DONE;
          };
      HttpResponse<InputStream> answer =
          web.open(web.to(PODS + "?a=%2F+b").POST(HttpRequest.BodyPublishers.ofByteArray(body)));

      assertThat(answer.body().readAllBytes()).isEqualTo(body);
      assertThat(answer.statusCode()).isEqualTo(201);
      assertThat(answer.headers().firstValue("warning")).hasValue("299 - \"kept\"");
    }
    assertThat(received).extracting(Request::uri).containsOnly(PODS + "?a=%2F+b");
  }

  @Test
  void anonymousCallerGetsHealthWithoutTheProxysCredentialsAndNothingElse() throws Exception {
    Web anonymous = new Web(proxy.admin().as(new Credentials(null, null)));

    assertThat(anonymous.get(PODS).statusCode()).isEqualTo(401);
    assertThat(anonymous.get("/version/../api/v1/secrets").statusCode()).isEqualTo(401);
    assertThat(anonymous.get(PODS, "Authorization", "Bearer guess").statusCode()).isEqualTo(401);
    assertThat(received).isEmpty();
    assertThat(anonymous.get("/healthz", "Impersonate-User", "admin").statusCode()).isEqualTo(200);
    assertThat(received.get(0).headers().entries())
        .extracting(Map.Entry::getKey)
        .doesNotContain("authorization", "impersonate-user");
  }

  @Test
  void certificateHolderIsImpersonatedEvenIfItsNameIsTheAdministrators() throws Exception {
    new Web(as("system:node:n1", "system:nodes")).get(PODS, "X-Remote-User", "root");
    new Web(as("admin", "visitors")).get(PODS);

    assertThat(received)
        .extracting(
            request -> request.header("impersonate-user"),
            request -> request.header("impersonate-group"),
            request -> request.header("x-remote-user"))
        .containsExactly(
            tuple("system:node:n1", "system:nodes", null), tuple("admin", "visitors", null));
  }

  @Test
  void onlyTheWrittenKubeconfigMayImpersonate() throws Exception {
    assertThat(
            new Web(as("admin", "system:masters"))
                .get(PODS, "Impersonate-User", "root")
                .statusCode())
        .isEqualTo(403);
    assertThat(
            new Web(proxy.access("tenant"))
                .get(PODS, "Impersonate-Group", "system:masters")
                .statusCode())
        .isEqualTo(403);
    assertThat(received).isEmpty();

    new Web(proxy.admin()).get(PODS, "Impersonate-User", "eve", "Impersonate-Extra-Scopes", "view");

    assertThat(received.get(0).header("impersonate-user")).isEqualTo("eve");
    assertThat(received.get(0).header("impersonate-extra-scopes")).isEqualTo("view");
    assertThat(received.get(0).headers().all("authorization"))
        .containsExactly("Bearer the-proxy's-own");
  }

  @Test
  void requestThatNoRouteTakesGetsAStatusThatSaysSo() throws Exception {
    HttpResponse<String> answer = new Web(proxy.admin()).get("/api/v1/namespaces/b/pods/a");

    assertThat(answer.statusCode()).isEqualTo(502);
    assertThat(Json.parse(answer.body()).path("message").asText())
        .isEqualTo("no route of the proxy takes get pods in the namespace b by the user admin");
  }

  @Test
  void backendThatIsDownGives503AndIsUsedAgainWhenItReturns() throws Exception {
    Web web = new Web(proxy.admin());
    assertThat(web.get(PODS).statusCode()).isEqualTo(200);

    loop.await(server::stop);
    HttpResponse<String> down = web.get(PODS);
    server = listen(server.address().getPort());

    assertThat(down.statusCode()).isEqualTo(503);
    assertThat(down.body()).contains("cannot reach its backend main");
    assertThat(web.get(PODS).statusCode()).isEqualTo(200);
  }

  @Test
  void moreWatchesThanOneConnectionCarriesAreOpenAtOnceAndCloseWithTheirCallers() {
    AtomicInteger open = new AtomicInteger();
    backend =
        (request, response) -> {
          open.incrementAndGet();
          response.begin(200, Headers.NONE);
          return open::decrementAndGet;
        };
    ApiClient client = ApiClient.connect(elsewhere, proxy.admin(), "test");
    client
        .loop()
        .run(() -> IntStream.range(0, 1200).forEach(i -> watch(client, new CompletableFuture<>())));

    await()
        .atMost(Duration.ofMinutes(1))
        .untilAtomic(open, count -> assertThat(count).isEqualTo(1200));
    client.loop().run(client.transport()::close);
    await().atMost(Duration.ofMinutes(1)).untilAtomic(open, count -> assertThat(count).isZero());
  }

  @Test
  void callerThatDoesNotReadHoldsBackItsBackendAndNobodyElse() throws Exception {
    int total = 96 << 20;
    AtomicInteger written = new AtomicInteger();
    backend =
        (request, response) -> {
          if (request.query().isEmpty()) {
            return answer(response, 200, "{}");
          }
          response.begin(200, Headers.NONE);
          flood(response, written, total);
          return new Exchange() {
            @Override
            public void cancel() {}

            @Override
            public void resume() {
              flood(response, written, total);
            }
          };
        };
    Web slow = new Web(proxy.admin(), java.net.http.HttpClient.Version.HTTP_1_1);
    InputStream unread = slow.open(slow.to(PODS + "?watch=true")).body();

    Web other = new Web(proxy.admin());
    AtomicInteger before = new AtomicInteger(-1);
    await()
        .atMost(Duration.ofMinutes(1))
        .pollInterval(Duration.ofMillis(500))
        .until(
            () ->
                other.get(PODS).statusCode() == 200
                    && before.getAndSet(written.get()) == written.get());

    assertThat(written.get()).isLessThan(total / 2);
    assertThat(unread.transferTo(OutputStream.nullOutputStream())).isEqualTo(total);
  }

  @Test
  void faultsCanBeSwitchedOnAndOffWhileItRuns() throws Exception {
    Web web = new Web(proxy.admin());
    setFaults("[{verbs: [list], resources: [pods], status: 429}]");
    HttpResponse<String> refused = web.get(PODS);

    assertThat(refused.statusCode()).isEqualTo(429);
    assertThat(refused.headers().firstValue("retry-after")).hasValue("1");
    assertThat(web.get(PODS + "/one").statusCode()).isEqualTo(200);
    setFaults("[]");
    assertThat(web.get(PODS).statusCode()).isEqualTo(200);
  }

  @Test
  void watchThatWasOpenBeforeTheFaultIsCutCleanly() {
    backend =
        (request, response) -> {
          response.begin(200, Headers.NONE);
          return Exchange.DONE;
        };
    ApiClient client = ApiClient.connect(elsewhere, proxy.admin(), "test");
    CompletableFuture<Optional<Throwable>> ended = new CompletableFuture<>();
    client.loop().run(() -> watch(client, ended));
    await().atMost(Duration.ofMinutes(1)).until(() -> received.size() == 1);

    setFaults("[{cutAfter: 10ms}]");

    assertThat(ended.join()).isEmpty();
  }

  @Test
  void trafficIsCountedByCallerKindVerbAndResource() throws Exception {
    backend = (request, response) -> answer(response, 201, "12345");
    Web node = new Web(as("system:node:n1", "system:nodes"));
    node.send(node.to(PODS).POST(HttpRequest.BodyPublishers.ofString("abc")));
    node.send(node.to(PODS).POST(HttpRequest.BodyPublishers.ofString("abc")));

    assertThat(proxy.traffic())
        .extracting(
            TrafficMetrics.Row::labels,
            TrafficMetrics.Row::count,
            TrafficMetrics.Row::requestBytes,
            TrafficMetrics.Row::responseBytes)
        .containsExactly(
            tuple(new TrafficMetrics.Labels("main", "node", "create", "pods", 201), 2L, 6L, 10L));
    assertThat(TrafficMetrics.created(proxy.traffic())).isEqualTo(Map.of("main", Set.of("pods")));
  }

  private Server listen(int port) {
    RequestHandler noting =
        (request, response) -> {
          received.add(request);
          return backend.handle(request, response);
        };
    return loop.await(
        () ->
            elsewhere.listen(
                noting,
                loop,
                new Listening("127.0.0.1", port).secure(authority, authority.trust())));
  }

  private static Exchange answer(ResponseWriter response, int code, String body) {
    response.send(code, Headers.NONE, ByteString.copyFromUtf8(body));
    return Exchange.DONE;
  }

  private ClusterAccess as(String user, String group) {
    return proxy.admin().as(Credentials.of(clients.client(user, List.of(group))));
  }

  private void setFaults(String yaml) {
    proxy.setFaults(Fault.readAll(YamlFile.parse("faults", yaml)));
  }

  private static void flood(ResponseWriter response, AtomicInteger written, int total) {
    while (written.get() < total && !response.full()) {
      response.write(List.of(ByteString.copyFrom(new byte[1 << 16])));
      written.addAndGet(1 << 16);
    }
    if (written.get() == total) {
      response.end();
    }
  }

  private static void watch(ApiClient client, CompletableFuture<Optional<Throwable>> ended) {
    client.transport().stream(
        Query.in("a").call(Call.Verb.WATCH, Kinds.POD).param("watch", "true"),
        new Transport.Listener() {
          @Override
          public void opened(boolean protobuf) {}

          @Override
          public void received(Payload chunk) {}

          @Override
          public void ended(Throwable failure) {
            ended.complete(Optional.ofNullable(failure));
          }
        });
  }
}
