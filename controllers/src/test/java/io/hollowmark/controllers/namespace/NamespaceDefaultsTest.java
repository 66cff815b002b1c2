package io.hollowmark.controllers.namespace;

import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.controllers.SimulatedCluster;
import io.hollowmark.kube.object.Kinds;
import org.junit.jupiter.api.Test;

class NamespaceDefaultsTest {
  @Test
  void accountAndCertificateAreMadeAndRestored() {
    SimulatedCluster cluster = new SimulatedCluster(0);
    cluster.create(Kinds.NAMESPACE, "team", "");
    cluster.advance(1);
    cluster.delete(Kinds.SERVICE_ACCOUNT, "team/default");
    cluster.patch(Kinds.CONFIG_MAP, "team/kube-root-ca.crt", "data: {ca.crt: wrong}");
    cluster.advance(1);
    assertThat(cluster.get(Kinds.SERVICE_ACCOUNT, "team/default")).isNotNull();
    assertThat(cluster.get(Kinds.CONFIG_MAP, "team/kube-root-ca.crt").getDataOrThrow("ca.crt"))
        .isNotEqualTo("wrong");
  }
}
