package io.hollowmark.apiserver.builtin;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.wire.FromJson;
import io.hollowmark.kube.wire.Json;
import org.junit.jupiter.api.Test;

class PodOutlineTest {
  private static final Pod POD =
      FromJson.STRICT.object(
          Kinds.POD,
          Json.parse(
              """
      {"metadata": {"name": "p"},
       "spec": {"containers": [{"name": "b"}, {"name": "a"}], "initContainers": [{"name": "i"}], "volumes": [{"name": "v"}],
         "affinity": {}, "tolerations": [{"key": "k"}], "terminationGracePeriodSeconds": 5, "schedulingGates": [{"name": "g"}]},
       "status": {"phase": "Pending"}}"""));

  @Test
  void showsWhatBindingAndDeletionReadAndNotTheContainers() {
    PodSpec spec = PodOutline.decode(POD.toByteString()).getSpec();
    assertThat(spec.getTerminationGracePeriodSeconds()).isEqualTo(5);
    assertThat(spec.getSchedulingGatesCount()).isEqualTo(1);
    assertThat(spec.getContainersList()).isEmpty();
  }

  @Test
  void changeToTheOutlineIsThatChangeToTheWholePod() {
    ByteString once = bound(PodOutline.decode(POD.toByteString())).toByteString();
    assertThat(Kinds.POD.parse(PodOutline.decode(once).toByteString())).isEqualTo(bound(POD));
  }

  private static Pod bound(Pod pod) {
    Pod.Builder out = pod.toBuilder();
    out.getSpecBuilder().setNodeName("n");
    out.getStatusBuilder().setPhase("Running");
    return out.build();
  }
}
