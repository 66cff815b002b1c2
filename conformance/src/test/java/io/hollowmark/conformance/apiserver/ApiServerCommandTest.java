package io.hollowmark.conformance.apiserver;

import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.client.config.Pem;
import io.hollowmark.runtime.FreePorts;
import io.hollowmark.runtime.pki.CertificateAuthority;
import io.hollowmark.runtime.pki.Identity;
import io.hollowmark.testkit.EtcdServer;
import io.hollowmark.testkit.Program;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ApiServerCommandTest {
  @TempDir Path folder;

  @Test
  void kubeconfigOutlastsARestartWithTheSameCertificateFolder() throws Exception {
    Object[] command = {
      "apiserver", "--cert-dir", folder.resolve("certs"), "--secure-port", FreePorts.next()
    };
    JsonClient client;
    try (Served first = Served.start(folder, command)) {
      client = first.client();
      assertThat(Files.getPosixFilePermissions(first.kubeconfig()))
          .isEqualTo(PosixFilePermissions.fromString("rw-------"));
      assertThat(first.program().stop().code()).isZero();
    }
    try (Served second = Served.start(folder, command)) {
      assertThat(client.get("/api/v1/namespaces/default").code())
          .as(second.program()::err)
          .isEqualTo(200);
    }
  }

  @Test
  void etcdThatAsksForAClientCertificateIsReachedWithKubeApiserversFlags() throws Exception {
    CertificateAuthority authority = CertificateAuthority.create();
    Identity server = authority.server(List.of("127.0.0.1"));
    Identity client = authority.client("apiserver", List.of());
    Path ca = Files.writeString(folder.resolve("ca"), Pem.of(authority.trust()));
    Path certificate = Files.writeString(folder.resolve("crt"), Pem.of(client.certificate()));
    Path key = Files.writeString(folder.resolve("key"), Pem.of(client.key()));
    try (EtcdServer etcd =
        EtcdServer.secure(
            folder.resolve("etcd"),
            FreePorts::next,
            ca,
            Files.writeString(folder.resolve("etcd.crt"), Pem.of(server.certificate())),
            Files.writeString(folder.resolve("etcd.key"), Pem.of(server.key())),
            certificate,
            key)) {
      List<Object> flags =
          List.of("--etcd-cafile", ca, "--etcd-certfile", certificate, "--etcd-keyfile", key);
      // The same server, by a name that its certificate lacks.
      try (Program misnamed =
              Program.start(
                  Program.hollow(),
                  "apiserver",
                  flags,
                  "--etcd-servers",
                  "https://localhost:" + etcd.address().getPort());
          Served served =
              Served.start(
                  folder,
                  "apiserver",
                  "--etcd-servers",
                  etcd.address(),
                  "--etcd-cafile",
                  ca,
                  "--etcd-certfile",
                  certificate,
                  "--etcd-keyfile",
                  key)) {
        assertThat(served.client().get("/api/v1/namespaces/default").code()).isEqualTo(200);
        assertThat(etcd.control("get", "/hollowmark/v1/objects/namespaces/default", "--keys-only"))
            .contains("default");
        assertThat(misnamed.end().code()).isEqualTo(3);
        assertThat(misnamed.err()).containsPattern("(?i)name.*localhost");
      }
    }
  }

  @Test
  void etcdAddressWithoutASchemeIsBadInput() {
    Program.Result result =
        Program.run(Program.hollow(), "apiserver", "--etcd-servers", "localhost:2379");
    assertThat(result.code()).isEqualTo(2);
    assertThat(result.err()).contains("write \"localhost:2379\" as http://HOST:PORT");
  }

  @Test
  void takenPortIsNamed() throws IOException {
    try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      Program.Result result =
          Program.run(Program.hollow(), "apiserver", "--secure-port", taken.getLocalPort());
      assertThat(result.code()).isEqualTo(3);
      assertThat(result.err()).contains("cannot listen on 127.0.0.1:" + taken.getLocalPort());
    }
  }
}
