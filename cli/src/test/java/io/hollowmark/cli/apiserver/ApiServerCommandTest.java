package io.hollowmark.cli.apiserver;

import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.scale.upstream.ChildProcess;
import io.hollowmark.testkit.Program;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ApiServerCommandTest {
  @TempDir Path folder;

  @Test
  void kubeconfigOutlastsARestartWithTheSameCertificateFolder() throws Exception {
    Object[] command = {
      "apiserver",
      "--cert-dir",
      folder.resolve("certs"),
      "--secure-port",
      ChildProcess.freePorts(1).get(0)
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
