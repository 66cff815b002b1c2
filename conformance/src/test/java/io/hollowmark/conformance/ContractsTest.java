package io.hollowmark.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.hollowmark.apiserver.ApiServer;
import io.hollowmark.apiserver.request.Listening;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.Query;
import io.hollowmark.client.config.ClusterAccess;
import io.hollowmark.client.config.Credentials;
import io.hollowmark.client.config.PrivateFiles;
import io.hollowmark.cluster.upstream.UpstreamServer;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.network.RealEnvironment;
import io.hollowmark.proxy.Proxy;
import io.hollowmark.proxy.ProxyConfig;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.Teardown;
import io.hollowmark.runtime.pki.CertificateAuthority;
import io.hollowmark.testkit.Outside;
import io.hollowmark.testkit.Program;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Black-box contracts, which upstream passes, against our controllers and through our proxy. */
@Execution(ExecutionMode.CONCURRENT)
class ContractsTest {
  @TempDir Path folder;

  private final Teardown teardown = new Teardown();
  private final Environment environment = teardown.add(new RealEnvironment());
  private final CertificateAuthority authority = CertificateAuthority.create();

  @AfterEach
  void stop() {
    teardown.close();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void controllersKeepTheirContract(boolean onTheRealServer) {
    Path contract = Outside.shared("tools/controller-contract");
    Outside.program("kubectl");
    Path kubeconfig =
        kubeconfig(
            onTheRealServer
                ? real()
                : teardown
                    .add(
                        ApiServer.start(
                            environment, new ApiServer.Config(Listening.LOOPBACK, authority)))
                    .admin());
    Program controllers =
        teardown.add(Program.start(Program.hollow(), "controllers", "--kubeconfig", kubeconfig));
    await().atMost(Duration.ofMinutes(2)).until(() -> controllers.err().contains("are running"));

    assertThat(
            Program.run(Outside.program("python3"), contract, "--kubeconfig", kubeconfig)
                .succeeded())
        .contains("41 passed, 0 failed");
  }

  @Test
  void realServerKeepsItsContractThroughTheProxy() {
    Path contract = Outside.shared("tools/api-contract");
    Outside.program("kubectl");
    Proxy proxy =
        teardown.add(
            Proxy.start(
                environment,
                ProxyConfig.forwardingTo("real", real()),
                Proxy.Options.local(Listening.LOOPBACK, authority, 1)));

    assertThat(
            Program.run(
                    Outside.program("python3"), contract, "--kubeconfig", kubeconfig(proxy.admin()))
                .succeeded())
        .contains("60 passed, 0 failed");

    ApiClient node =
        ApiClient.connect(
            environment,
            proxy
                .admin()
                .as(Credentials.of(authority.client("system:node:n1", List.of("system:nodes")))),
            "test");
    assertThatThrownBy(() -> node.loop().await(() -> node.list(Kinds.SECRET, Query.ALL)))
        .hasMessageContaining("User \"system:node:n1\" cannot list");
  }

  private ClusterAccess real() {
    Outside.needsUpstream();
    return teardown.add(UpstreamServer.start(environment, authority, List.of())).admin();
  }

  private Path kubeconfig(ClusterAccess access) {
    PrivateFiles.writeKubeconfig(folder.resolve("k"), access);
    return folder.resolve("k");
  }
}
