package io.hollowmark.kube.placement;

import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.k8s.core.v1.Node;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NodeHealthTest {
  @ParameterizedTest
  @CsvSource({
    "True, dedicated, true",
    "Unknown, dedicated, false",
    "True, node.kubernetes.io/not-ready, false",
    "True, node.kubernetes.io/unreachable, false"
  })
  void nodeIsUsableOnceReadyAndFreeOfHealthTaints(String ready, String taint, boolean usable) {
    Node.Builder node = Node.newBuilder();
    node.getStatusBuilder().addConditionsBuilder().setType("Ready").setStatus(ready);
    node.getSpecBuilder().addTaintsBuilder().setKey(taint);

    assertThat(NodeHealth.usable(node.build())).isEqualTo(usable);
  }
}
