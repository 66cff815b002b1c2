package io.hollowmark.client;

import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.simulation.SimulatedLoop;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ApiClientTest {
  private final SimulatedLoop loop = new SimulatedLoop();
  private final ScriptedTransport server = new ScriptedTransport();
  private final ApiClient client = new ApiClient(server, loop);

  @Test
  void rateLimitAllowsItsBurstAndThenPaces() {
    ApiClient limited = client.limitedTo(new RateLimit(10, 3));
    IntStream.range(0, 8).forEach(i -> limited.get(Kinds.POD, "a", "p" + i));

    assertThat(server.sent).hasSize(3);
    loop.advance(Duration.ofMillis(250));
    assertThat(server.sent).hasSize(5);
  }

  @Test
  void retryAfterIsObeyedTenTimesAndThenTheRefusalStands() {
    Future<Pod> pod = client.get(Kinds.POD, "a", "p");
    for (int attempt = 1; attempt <= 10; attempt++) {
      server.answer(429, "", Duration.ofSeconds(2));
      loop.advance(Duration.ofMillis(1999));
      assertThat(server.sent).hasSize(attempt);
      loop.advance(Duration.ofMillis(1));
    }
    server.answer(429, "slow down", Duration.ofSeconds(2));

    assertThat(pod.cause()).hasMessage("the server answered 429: slow down");
  }

  @Test
  void errorWithoutRetryAfterIsNotRepeated() {
    Future<Pod> pod = client.get(Kinds.POD, "a", "p");
    server.answer(500, "{\"kind\": \"Status\", \"message\": \"etcd is away\"}", null);

    assertThat(pod.cause()).hasMessage("etcd is away");
  }

  @Test
  void namesAndSelectorsStayDataInTheUrl() {
    client.get(Kinds.POD, "a", "../x?y");
    client.list(Kinds.POD, Query.in("a").withLabels("k=v&limit=1"));

    assertThat(server.sent)
        .extracting(sent -> sent.call().uri())
        .containsExactly(
            "/api/v1/namespaces/a/pods/..%2Fx%3Fy",
            "/api/v1/namespaces/a/pods?labelSelector=k%3Dv%26limit%3D1&limit=500");
  }

  @Test
  void listWhosePagesExpireIsReadInOnePiece() {
    Future<List<Pod>> pods = client.list(Kinds.POD, Query.ALL);

    server.answer(200, "{\"metadata\": {\"continue\": \"more\"}, \"items\": [{}]}", null);
    server.answer(410, "", null);
    server.answer(200, "{\"metadata\": {}, \"items\": [{}, {}]}", null);

    assertThat(server.last().call().uri()).isEqualTo("/api/v1/pods");
    assertThat(pods.result()).hasSize(2);
  }
}
