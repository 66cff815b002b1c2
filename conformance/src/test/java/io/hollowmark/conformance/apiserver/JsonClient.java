package io.hollowmark.conformance.apiserver;

import com.fasterxml.jackson.databind.JsonNode;
import io.hollowmark.apiserver.request.Reply;
import io.hollowmark.client.config.ClusterAccess;
import io.hollowmark.client.config.Pem;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.runtime.pki.Identity;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.time.Duration;
import java.util.stream.Stream;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** Speaks JSON to a server through the JDK's client, which shares no code with ours. */
final class JsonClient {
  record Answer(int code, JsonNode body) {
    boolean ok() {
      return code < 300;
    }
  }

  private final URI server;
  private final HttpClient http;

  JsonClient(ClusterAccess access) throws GeneralSecurityException, IOException {
    KeyStore authorities = KeyStore.getInstance(KeyStore.getDefaultType());
    authorities.load(null, null);
    authorities.setCertificateEntry("ca", Pem.certificates(Pem.of(access.trust()), "ca").get(0));
    TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(authorities);
    SSLContext tls = SSLContext.getInstance("TLS");
    Identity identity = access.credentials().latest().identity();
    tls.init(identity == null ? null : new KeyManager[] {identity}, trust.getTrustManagers(), null);
    server = access.server();
    http = HttpClient.newBuilder().sslContext(tls).build();
  }

  Answer send(String method, String path, String mediaType, JsonNode body) {
    HttpRequest.Builder request = HttpRequest.newBuilder(server.resolve(path));
    HttpResponse<String> response =
        exchange(
            body == null
                ? request
                    .header("accept", mediaType)
                    .method(method, HttpRequest.BodyPublishers.noBody())
                : request
                    .header("content-type", mediaType)
                    .method(method, HttpRequest.BodyPublishers.ofString(body.toString())));
    return new Answer(response.statusCode(), Json.parse(response.body()));
  }

  Answer get(String path) {
    return send("GET", path, Reply.JSON, null);
  }

  Answer post(String path, JsonNode body) {
    return send("POST", path, Reply.JSON, body);
  }

  String text(String path) {
    return exchange(HttpRequest.newBuilder(server.resolve(path))).body();
  }

  private HttpResponse<String> exchange(HttpRequest.Builder request) {
    return http.sendAsync(
            request.timeout(Duration.ofMinutes(1)).build(), HttpResponse.BodyHandlers.ofString())
        .join();
  }

  /** The events of a watch, as they arrive. */
  Stream<JsonNode> watch(String path) {
    return http.sendAsync(
            HttpRequest.newBuilder(server.resolve(path)).build(),
            HttpResponse.BodyHandlers.ofLines())
        .join()
        .body()
        .map(Json::parse);
  }

  /** Sends any bytes, with headers given as name, value, name, value. */
  HttpResponse<String> raw(String method, String path, byte[] body, String... headers) {
    return exchange(
        HttpRequest.newBuilder(server.resolve(path))
            .headers(headers)
            .method(method, HttpRequest.BodyPublishers.ofByteArray(body)));
  }
}
