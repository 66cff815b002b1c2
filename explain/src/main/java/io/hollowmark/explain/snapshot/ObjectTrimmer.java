package io.hollowmark.explain.snapshot;

import static java.util.Comparator.comparing;

import com.google.common.collect.Interner;
import com.google.common.collect.Interners;
import com.google.protobuf.Message;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.k8s.apps.v1.ControllerRevision;
import io.hollowmark.k8s.core.v1.Container;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.k8s.core.v1.PodStatus;
import io.hollowmark.k8s.core.v1.Toleration;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.time.Times;
import java.util.stream.Stream;

/**
 * Cuts objects down to what explanations read, and shares the parts that the pods of a workload
 * repeat.
 */
final class ObjectTrimmer {
  private final Interner<Message> shared = Interners.newStrongInterner();

  Message of(Message object) {
    if (object instanceof Pod pod) {
      return pod(pod);
    }
    if (object instanceof Node node) {
      return ObjectMetas.edit(
          node.toBuilder()
              .setStatus(
                  node.getStatus().toBuilder().clearImages().clearNodeInfo().clearAddresses())
              .build(),
          meta -> meta.clearManagedFields().clearAnnotations());
    }
    if (object instanceof ControllerRevision revision) {
      return InformerFactory.withoutManagedFields(revision.toBuilder().clearData().build());
    }
    return ObjectMetas.edit(
        object,
        meta ->
            meta.clearManagedFields()
                .removeAnnotations("kubectl.kubernetes.io/last-applied-configuration"));
  }

  private Pod pod(Pod pod) {
    PodSpec.Builder spec =
        pod.getSpec().toBuilder()
            .clearVolumes()
            .clearContainers()
            .clearInitContainers()
            .clearTolerations()
            .clearSecurityContext();
    pod.getSpec()
        .getContainersList()
        .forEach(container -> spec.addContainers(container(container)));
    pod.getSpec()
        .getInitContainersList()
        .forEach(container -> spec.addInitContainers(container(container)));
    pod.getSpec()
        .getTolerationsList()
        .forEach(toleration -> spec.addTolerations((Toleration) shared.intern(toleration)));
    ObjectMeta.Builder metadata =
        pod.getMetadata().toBuilder().clearManagedFields().clearAnnotations();
    if (pod.getMetadata().containsAnnotations(Snapshot.LIMIT_RANGER_ANNOTATION)) {
      metadata.putAnnotations(Snapshot.LIMIT_RANGER_ANNOTATION, "");
    }
    return Pod.newBuilder()
        .setMetadata(metadata)
        .setSpec(spec)
        .setStatus(Pods.ready(pod) && !Pods.terminating(pod) ? startupTimes(pod) : pod.getStatus())
        .build();
  }

  /** Of a Ready pod's status, only what shows how long it took to start. */
  private static PodStatus startupTimes(Pod pod) {
    PodStatus whole = pod.getStatus();
    PodStatus.Builder status =
        PodStatus.newBuilder().setPhase(whole.getPhase()).setStartTime(whole.getStartTime());
    Stream.of("PodScheduled", "Ready")
        .flatMap(type -> Pods.condition(pod, type).stream())
        .forEach(status::addConditions);
    whole.getContainerStatusesList().stream()
        .max(comparing(each -> Times.instant(each.getState().getRunning().getStartedAt())))
        .ifPresent(
            last ->
                status
                    .addContainerStatusesBuilder()
                    .setState(last.getState())
                    .setRestartCount(last.getRestartCount()));
    return status.build();
  }

  private Container container(Container container) {
    return (Container)
        shared.intern(
            container.toBuilder()
                .clearEnv()
                .clearEnvFrom()
                .clearVolumeMounts()
                .clearCommand()
                .clearArgs()
                .clearSecurityContext()
                .clearLifecycle()
                .build());
  }
}
