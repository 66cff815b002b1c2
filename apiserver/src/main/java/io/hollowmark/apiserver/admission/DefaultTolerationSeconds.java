package io.hollowmark.apiserver.admission;

import static io.hollowmark.runtime.loop.Future.succeededFuture;

import com.google.protobuf.Message;
import io.hollowmark.apiserver.admission.AdmissionRequest.Operation;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.k8s.core.v1.Toleration;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.placement.Taints;
import io.hollowmark.runtime.loop.Future;
import java.util.List;

/**
 * Lets a pod stay for five minutes on a node that is not ready or unreachable, unless it says
 * otherwise.
 */
public final class DefaultTolerationSeconds implements AdmissionPlugin {
  private static final int TOLERATION_SECONDS = 300;

  @Override
  public boolean handles(AdmissionRequest request) {
    return request.is(Operation.CREATE, Kinds.POD) || request.is(Operation.UPDATE, Kinds.POD);
  }

  @Override
  public Future<Message> mutate(AdmissionRequest request) {
    Pod pod = (Pod) request.object();
    PodSpec.Builder spec = pod.getSpec().toBuilder();
    for (String key : List.of(Taints.NOT_READY, Taints.UNREACHABLE)) {
      if (pod.getSpec().getTolerationsList().stream().noneMatch(each -> covers(each, key))) {
        spec.addTolerations(
            Toleration.newBuilder()
                .setKey(key)
                .setOperator("Exists")
                .setEffect(Taints.NO_EXECUTE)
                .setTolerationSeconds(TOLERATION_SECONDS));
      }
    }
    return succeededFuture(pod.toBuilder().setSpec(spec).build());
  }

  private static boolean covers(Toleration toleration, String key) {
    return (toleration.getKey().isEmpty() || toleration.getKey().equals(key))
        && (toleration.getEffect().isEmpty() || toleration.getEffect().equals(Taints.NO_EXECUTE));
  }
}
