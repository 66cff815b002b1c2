package io.hollowmark.apiserver.authentication;

import static io.hollowmark.apiserver.TestServer.DEFAULT;

import io.hollowmark.apiserver.TestServer;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class AuthenticationTest {
  private static final String WHO_AM_I = "/apis/authentication.k8s.io/v1/selfsubjectreviews";
  @AutoClose private final TestServer api = new TestServer();

  @Test
  void anonymousCallerGetsOnlyHealthAndVersion() {
    for (String path : List.of("/healthz", "/livez", "/readyz", "/version")) {
      api.send(api.anonymous(), "GET", path, "").expect(200);
    }
    for (String path : List.of("/metrics", "/api", "/openapi/v3", "/api/v1/secrets")) {
      api.send(api.anonymous(), "GET", path, "").expect(401);
    }
  }

  @Test
  void tokenWorksUnalteredAndWhileItsAccountExists() {
    String token = token();
    whoHolds(token)
        .expect(201, "system:serviceaccount:default:default", "system:serviceaccounts:default");
    whoHolds(token + "A").expect(401);
    api.send("DELETE", DEFAULT + "/serviceaccounts/default", "").expect(200);
    whoHolds(token).expect(401);
  }

  @Test
  void tokenExpires() {
    String token = token();
    api.advance(Duration.ofSeconds(599));
    whoHolds(token).expect(201);
    api.advance(Duration.ofSeconds(2));
    whoHolds(token).expect(401);
  }

  private String token() {
    return api.create(
            DEFAULT + "/serviceaccounts/default/token", "{spec: {expirationSeconds: 600}}")
        .at("/status/token");
  }

  private TestServer.Answer whoHolds(String token) {
    return api.send(api.anonymous(), "POST", WHO_AM_I, "{}", "authorization", "Bearer " + token);
  }
}
