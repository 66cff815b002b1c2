package io.hollowmark.proxy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hollowmark.apiserver.ApiServer;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.config.Credentials;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.runtime.pki.CertificateAuthority;
import io.hollowmark.runtime.simulation.SimulatedLoop;
import io.hollowmark.runtime.simulation.Simulation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The proxy in front of the embedded server, by direct calls on a simulated clock. */
class ProxyHandlerTest {
  private final Simulation simulation = new Simulation(1, Duration.ZERO);
  private final SimulatedLoop loop = simulation.newLoop();
  private final CertificateAuthority authority = CertificateAuthority.create();
  private final Proxy proxy =
      Proxy.start(
          simulation,
          ProxyConfig.forwardingTo(
              "main", ApiServer.start(simulation, new ApiServer.Config(null, authority)).admin()),
          Proxy.Options.local(null, authority, 1));

  @Test
  void theBackendAuthorizesACertificatesHolderAndNotTheProxy() {
    ApiClient bob =
        ApiClient.connect(
            simulation,
            proxy.admin().as(Credentials.of(authority.client("bob", List.of()))),
            "test");
    assertThatThrownBy(() -> loop.await(() -> bob.get(Kinds.NAMESPACE, "", "default")))
        .hasMessageContaining("User \"bob\" cannot get resource \"namespaces\"");
  }

  @Test
  void delaysFromAFileAddUpAndNeedNoKubeconfig(@TempDir Path folder) throws IOException {
    proxy.setFaults(
        ProxyConfig.readFaults(
            Files.writeString(
                folder.resolve("proxy.yaml"),
                "{backends: {main: absent}, faults: [{delay: 2s}, {delay: 3s, resources: [namespaces]}, {delay: 7s, resources: [pods]}]}")));
    ApiClient admin = ApiClient.connect(simulation, proxy.admin(), "test");
    long start = loop.nanos();
    loop.await(() -> admin.get(Kinds.NAMESPACE, "", "default"));
    assertThat(Duration.ofNanos(loop.nanos() - start)).hasSeconds(5);
  }
}
