package io.hollowmark.apiserver.admission;

import static io.hollowmark.runtime.loop.Future.succeededFuture;

import com.google.protobuf.Message;
import io.hollowmark.apiserver.admission.AdmissionRequest.Operation;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.placement.Taints;
import io.hollowmark.runtime.loop.Future;

/** Keeps pods off a new Node until the node lifecycle controller has seen that it is Ready. */
public final class TaintNodesByCondition implements AdmissionPlugin {
  @Override
  public boolean handles(AdmissionRequest request) {
    return request.is(Operation.CREATE, Kinds.NODE);
  }

  @Override
  public Future<Message> mutate(AdmissionRequest request) {
    Node.Builder node = ((Node) request.object()).toBuilder();
    if (node.getSpec().getTaintsList().stream()
        .noneMatch(
            taint ->
                taint.getKey().equals(Taints.NOT_READY)
                    && taint.getEffect().equals(Taints.NO_SCHEDULE))) {
      node.getSpecBuilder()
          .addTaintsBuilder()
          .setKey(Taints.NOT_READY)
          .setEffect(Taints.NO_SCHEDULE);
    }
    return succeededFuture(node.build());
  }
}
