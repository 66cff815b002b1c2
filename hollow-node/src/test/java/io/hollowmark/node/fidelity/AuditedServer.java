package io.hollowmark.node.fidelity;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Comparator.comparing;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hollowmark.client.ApiClient;
import io.hollowmark.client.Call;
import io.hollowmark.client.config.ClusterAccess;
import io.hollowmark.client.config.Credentials;
import io.hollowmark.client.config.Pem;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.node.scripted.Sent;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.pki.CertificateAuthority;
import io.hollowmark.runtime.pki.Identity;
import io.hollowmark.testkit.Outside;
import io.hollowmark.testkit.Program;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/**
 * A real etcd and kube-apiserver on loopback, with the Node authorizer, NodeRestriction and an
 * audit log.
 */
final class AuditedServer implements AutoCloseable {
  private static final String POLICY =
      """
      apiVersion: audit.k8s.io/v1
      kind: Policy
      omitStages: [RequestReceived]
      rules:
        - {level: None, users: ["system:apiserver"]}
        - {level: Request}
      """;

  private final Path folder;
  private final ClusterAccess admin;
  private final Program etcd;
  private final Program server;

  AuditedServer(Path folder, CertificateAuthority authority) throws IOException {
    this.folder = folder;
    Path apiserver = Outside.program("kube-apiserver");
    String clients;
    String peers;
    try (ServerSocket first = freePort();
        ServerSocket second = freePort();
        ServerSocket third = freePort()) {
      clients = "http://127.0.0.1:" + first.getLocalPort();
      peers = "http://127.0.0.1:" + second.getLocalPort();
      admin =
          ClusterAccess.of(
              URI.create("https://127.0.0.1:" + third.getLocalPort()),
              authority.trust(),
              Credentials.of(authority.client("admin", List.of("system:masters"))));
    }
    Identity serving = authority.server(List.of("127.0.0.1"));
    Path certificate = write("server.crt", Pem.of(serving.certificate()));
    Path key = write("server.key", Pem.of(serving.key()));
    etcd =
        Program.start(
            Outside.program("etcd"),
            "--data-dir=" + folder.resolve("etcd"),
            "--listen-client-urls=" + clients,
            "--advertise-client-urls=" + clients,
            "--listen-peer-urls=" + peers);
    server =
        Program.start(
            apiserver,
            "--etcd-servers=" + clients,
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            "--secure-port=" + admin.server().getPort(),
            "--tls-cert-file=" + certificate,
            "--tls-private-key-file=" + key,
            "--client-ca-file=" + write("ca.crt", Pem.of(authority.trust())),
            "--service-account-issuer=https://kubernetes.default.svc",
            "--service-account-key-file=" + certificate,
            "--service-account-signing-key-file=" + key,
            "--authorization-mode=Node,RBAC",
            "--enable-admission-plugins=NodeRestriction",
            "--audit-log-path=" + folder.resolve("audit.log"),
            "--audit-policy-file=" + write("policy.yaml", POLICY));
  }

  ClusterAccess admin() {
    return admin;
  }

  void awaitReady(Environment environment) {
    ApiClient client = ApiClient.connect(environment, admin, "test");
    await()
        .atMost(Duration.ofMinutes(3))
        .failFast(() -> assertThat(server.handle().isAlive()).as(server::err).isTrue())
        .ignoreExceptions()
        .until(() -> client.loop().await(() -> client.send(Call.path("/readyz"))).ok());
  }

  /** A watch is logged when it opens, and any other request when it is answered. */
  List<Sent> log() throws IOException {
    String whole = Files.readString(folder.resolve("audit.log"));
    return whole
        .substring(0, whole.lastIndexOf('\n'))
        .lines()
        .map(Json::parse)
        .filter(
            entry ->
                entry
                    .path("stage")
                    .asText()
                    .equals(
                        entry.path("verb").asText().equals("watch")
                            ? "ResponseStarted"
                            : "ResponseComplete"))
        .map(
            entry ->
                new Sent(
                    Instant.parse(entry.path("requestReceivedTimestamp").asText()),
                    entry
                        .at(
                            entry.has("impersonatedUser")
                                ? "/impersonatedUser/username"
                                : "/user/username")
                        .asText(),
                    entry.path("userAgent").asText(),
                    entry.path("verb").asText(),
                    java.net.URLDecoder.decode(entry.path("requestURI").asText(), UTF_8),
                    entry.at("/responseStatus/code").asInt(),
                    entry.path("requestObject")))
        .sorted(comparing(Sent::time))
        .toList();
  }

  @Override
  public void close() {
    server.close();
    etcd.close();
  }

  private Path write(String name, String text) throws IOException {
    return Files.writeString(folder.resolve(name), text);
  }

  private static ServerSocket freePort() throws IOException {
    return new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
  }
}
