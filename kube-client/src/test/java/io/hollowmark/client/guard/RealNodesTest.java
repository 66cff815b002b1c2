package io.hollowmark.client.guard;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.NodeSpec;
import io.hollowmark.k8s.core.v1.Taint;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.placement.Taints;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RealNodesTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        Taints.NOT_READY,
        Taints.UNREACHABLE,
        Taints.UNSCHEDULABLE,
        "node.kubernetes.io/memory-pressure",
        "node.kubernetes.io/disk-pressure",
        "node.kubernetes.io/pid-pressure",
        "node.kubernetes.io/network-unavailable",
        "node.cloudprovider.kubernetes.io/uninitialized"
      })
  void realNodeThatIsOnlyUnwellOrCordonedIsNotProtectedByItsTaint(String automatic) {
    Function<String, List<Node>> tainted =
        key ->
            List.of(
                Node.newBuilder()
                    .setMetadata(ObjectMetas.named("", "real"))
                    .setSpec(
                        NodeSpec.newBuilder()
                            .addTaints(
                                Taint.newBuilder().setKey(key).setEffect(Taints.NO_SCHEDULE)))
                    .build());

    RealNodes.refuseUntainted(tainted.apply("node-role.kubernetes.io/control-plane"));
    assertThatThrownBy(() -> RealNodes.refuseUntainted(tainted.apply(automatic)))
        .hasMessageContaining(
            "1 real node without a NoSchedule taint, other than for a cordon or a condition (real)");
  }
}
