package io.hollowmark.conformance.shards;

import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.client.ApiClient;
import io.hollowmark.cluster.upstream.UpstreamServer;
import io.hollowmark.k8s.apps.v1.StatefulSet;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.network.RealEnvironment;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.pki.CertificateAuthority;
import io.hollowmark.testkit.Outside;
import io.hollowmark.testkit.Program;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class ChartTest {
  @Test
  void chartPassesLintAndTheRealServerAcceptsItsShards() {
    Outside.needsUpstream();
    Path helm = Outside.program("helm");
    Path chart = Outside.root().resolve("deploy/chart");
    Program.run(helm, "lint", "--strict", chart).succeeded();
    try (Environment environment = new RealEnvironment();
        UpstreamServer server =
            UpstreamServer.start(environment, CertificateAuthority.create(), List.of())) {
      Program.run(
              helm,
              "--kubeconfig",
              server.kubeconfig(),
              "install",
              "big",
              chart,
              "--set",
              "nodes=1000000,shards=250,args={--kube-proxy}")
          .succeeded();

      ApiClient client = ApiClient.connect(environment, server.admin(), "test");
      StatefulSet shards =
          client.loop().await(() -> client.get(Kinds.STATEFUL_SET, "default", "big"));
      assertThat(shards.getSpec().getReplicas()).isEqualTo(250);
      assertThat(shards.getSpec().getTemplate().getSpec().getContainers(0).getArgsList())
          .contains("--count=1000000", "--shard=$(SHARD)/250", "--kube-proxy");
    }
  }
}
