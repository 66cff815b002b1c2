package io.hollowmark.kube.placement;

import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.NodeSpec;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.kube.object.ObjectMetas;
import java.util.Map;
import org.junit.jupiter.api.Test;

class NodeFitTest {
  private static final Amounts ALLOCATABLE =
      new Amounts(1000, 100, Map.of("pods", 2L, "x.test/gpu", 1L));

  @Test
  void podFitsUpToExactlyWhatIsLeft() {
    NodeFit fit = new NodeFit(new Amounts(400, 50, Map.of("x.test/gpu", 1L)));

    assertThat(fit.hasRoom(ALLOCATABLE, new Amounts(600, 50, Map.of()), 1)).isTrue();
    assertThat(fit.hasRoom(ALLOCATABLE, new Amounts(601, 50, Map.of()), 1)).isFalse();
    assertThat(fit.insufficient(ALLOCATABLE, ALLOCATABLE, 2))
        .containsExactly("pods", "cpu", "memory", "x.test/gpu");
  }

  @Test
  void resourceThatIsNotRequestedOrNotCountedIsNeverLacking() {
    NodeFit fit = new NodeFit(new Amounts(0, 0, Map.of("x.test/gpu", 9L)), name -> false);

    assertThat(fit.hasRoom(ALLOCATABLE, new Amounts(2000, 200, Map.of()), 0)).isTrue();
  }

  @Test
  void cordonKeepsOffAllButAPodThatNamesTheNode() {
    Node cordoned =
        Node.newBuilder()
            .setMetadata(ObjectMetas.named("", "a"))
            .setSpec(NodeSpec.newBuilder().setUnschedulable(true))
            .build();

    assertThat(NodeFit.eligible(PodSpec.getDefaultInstance(), cordoned)).isFalse();
    assertThat(NodeFit.eligible(PodSpec.newBuilder().setNodeName("a").build(), cordoned)).isTrue();
    assertThat(NodeFit.eligible(PodSpec.newBuilder().setNodeName("b").build(), cordoned)).isFalse();
  }
}
