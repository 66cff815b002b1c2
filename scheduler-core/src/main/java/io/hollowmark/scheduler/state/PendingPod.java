package io.hollowmark.scheduler.state;

import com.google.protobuf.ByteString;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.placement.Amounts;
import java.lang.ref.WeakReference;

/**
 * A pod without a node. It is kept as bytes and decoded when needed, so that a long queue stays
 * small.
 */
public final class PendingPod extends PodInfo {
  private final ByteString bytes;
  private WeakReference<Pod> decoded;

  public PendingPod(Pod pod) {
    super(CohortKey.of(pod), pod.getMetadata().getName(), pod.getMetadata().getUid());
    bytes = pod.toByteString();
    decoded = new WeakReference<>(pod);
  }

  @Override
  public Amounts scoringRequests() {
    return cohortKey.resources().scoringRequestsWhileWaiting;
  }

  @Override
  public PodSpec spec() {
    return pod().getSpec();
  }

  @Override
  public Pod pod() {
    Pod pod = decoded.get();
    if (pod == null) {
      pod = Kinds.POD.parse(bytes);
      decoded = new WeakReference<>(pod);
    }
    return pod;
  }
}
