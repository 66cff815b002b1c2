package io.hollowmark.apiserver;

import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.apiserver.authorization.AuthorizationMode;
import io.hollowmark.apiserver.request.Listening;
import io.hollowmark.apiserver.storage.etcd.EtcdConfig;
import io.hollowmark.client.config.PrivateFiles;
import io.hollowmark.network.RealEnvironment;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.FreePorts;
import io.hollowmark.runtime.pki.CertificateAuthority;
import io.hollowmark.testkit.EtcdServer;
import io.hollowmark.testkit.Outside;
import io.hollowmark.testkit.Program;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the outside checks of API semantics, which kube-apiserver passes, on both stores. */
class ContractTest {
  @TempDir Path folder;
  @AutoClose final Environment environment = new RealEnvironment();

  @Test
  void passesInMemory() {
    check(List.of());
  }

  @Test
  void passesOnEtcd() {
    try (EtcdServer etcd = new EtcdServer(folder.resolve("etcd"), FreePorts::next)) {
      check(List.of(etcd.address()));
    }
  }

  private void check(List<URI> etcdServers) {
    Path contract = Outside.shared("tools/api-contract");
    Outside.program("kubectl");
    try (ApiServer server =
        ApiServer.start(
            environment,
            new ApiServer.Config(
                Listening.LOOPBACK,
                CertificateAuthority.create(),
                EtcdConfig.of(etcdServers),
                AuthorizationMode.NODE_RBAC))) {
      PrivateFiles.writeKubeconfig(folder.resolve("kubeconfig"), server.admin());

      assertThat(
              Program.run(
                      Outside.program("python3"),
                      contract,
                      "--kubeconfig",
                      folder.resolve("kubeconfig"))
                  .succeeded())
          .endsWith("60 passed, 0 failed\n");
    }
  }
}
