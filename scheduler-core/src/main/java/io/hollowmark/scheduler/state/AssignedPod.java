package io.hollowmark.scheduler.state;

import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodCondition;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.k8s.core.v1.PodStatus;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.placement.Amounts;
import io.hollowmark.kube.time.Times;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** A pod on a node, in a few words of memory beside its name and uid. */
public final class AssignedPod extends PodInfo {
  private static final long NOT_STARTED = Long.MIN_VALUE;

  final CachedNode node;
  private long startSeconds = NOT_STARTED;
  private @Nullable PodCondition disruption;

  AssignedPod(CohortKey cohortKey, String name, String uid, CachedNode node) {
    super(cohortKey, name, uid);
    this.node = node;
  }

  /**
   * Cuts a pod down to what the scheduler keeps of it, so that a large list is never held whole.
   */
  public static Pod trim(Pod pod) {
    if (pod.getSpec().getNodeName().isEmpty()) {
      return InformerFactory.withoutManagedFields(pod);
    }
    ObjectMeta whole = pod.getMetadata();
    ObjectMeta.Builder metadata =
        ObjectMeta.newBuilder()
            .setNamespace(whole.getNamespace())
            .setName(whole.getName())
            .setUid(whole.getUid())
            .putAllLabels(whole.getLabelsMap());
    if (whole.hasDeletionTimestamp()) {
      metadata.setDeletionTimestamp(whole.getDeletionTimestamp());
    }
    return Pod.newBuilder()
        .setMetadata(metadata)
        .setSpec(PodResources.of(pod).spec.toBuilder().setNodeName(pod.getSpec().getNodeName()))
        .setStatus(status(startSeconds(pod), disruption(pod)).setPhase(pod.getStatus().getPhase()))
        .build();
  }

  void noteStatus(Pod pod) {
    startSeconds = startSeconds(pod);
    disruption = disruption(pod);
  }

  @Override
  public Amounts scoringRequests() {
    return cohortKey.resources().scoringRequests;
  }

  @Override
  public PodSpec spec() {
    return cohortKey.resources().spec;
  }

  @Override
  public Pod pod() {
    return Pod.newBuilder()
        .setMetadata(
            ObjectMetas.named(namespace(), name()).toBuilder().setUid(uid()).putAllLabels(labels()))
        .setSpec(spec())
        .setStatus(status(startSeconds, disruption))
        .build();
  }

  private static long startSeconds(Pod pod) {
    return pod.getStatus().hasStartTime()
        ? pod.getStatus().getStartTime().getSeconds()
        : NOT_STARTED;
  }

  private static @Nullable PodCondition disruption(Pod pod) {
    return Pods.condition(pod, "DisruptionTarget").orElse(null);
  }

  private static PodStatus.Builder status(long startSeconds, @Nullable PodCondition disruption) {
    PodStatus.Builder status = PodStatus.newBuilder();
    if (startSeconds != NOT_STARTED) {
      status.setStartTime(Times.of(Instant.ofEpochSecond(startSeconds)));
    }
    return disruption == null ? status : status.addConditions(disruption);
  }
}
