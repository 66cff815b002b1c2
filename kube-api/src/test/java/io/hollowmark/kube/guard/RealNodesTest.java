package io.hollowmark.kube.guard;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.NodeSpec;
import io.hollowmark.k8s.core.v1.Taint;
import io.hollowmark.kube.object.Metas;
import io.hollowmark.kube.placement.Taints;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

class RealNodesTest {
  @Test
  void realNodeThatIsOnlyUnwellIsNotProtectedByItsTaint() {
    Function<String, List<Node>> tainted =
        key ->
            List.of(
                Node.newBuilder()
                    .setMetadata(Metas.named("", "real"))
                    .setSpec(
                        NodeSpec.newBuilder()
                            .addTaints(
                                Taint.newBuilder().setKey(key).setEffect(Taints.NO_SCHEDULE)))
                    .build());

    RealNodes.refuseUntainted(tainted.apply("node-role.kubernetes.io/control-plane"));
    assertThatThrownBy(() -> RealNodes.refuseUntainted(tainted.apply(Taints.NOT_READY)))
        .hasMessageContaining("1 real node without a NoSchedule taint (real)");
  }
}
