package io.hollowmark.controllers.resourcequota;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Interner;
import com.google.common.collect.Interners;
import com.google.common.collect.LinkedHashMultiset;
import com.google.common.collect.Multiset;
import com.google.protobuf.Message;
import io.hollowmark.client.Query;
import io.hollowmark.client.informer.Informer;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.k8s.core.v1.PersistentVolumeClaim;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.k8s.core.v1.PodStatus;
import io.hollowmark.k8s.core.v1.ResourceQuota;
import io.hollowmark.k8s.core.v1.Service;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.k8s.quantity.Quantity;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.object.Quantities;
import io.hollowmark.kube.quota.QuotaUsage;
import io.hollowmark.runtime.loop.Future;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Counts the objects of one kind in each namespace by their footprint, the part that quota looks
 * at. Replicas share one footprint, so a sum costs no more for a thousand of them than for one.
 */
final class UsageTracker<T extends Message> {
  private final Kind<T> kind;
  private final Informer<T> informer;
  private final Map<String, Multiset<Message>> footprints = new LinkedHashMap<>();
  private final Interner<PodSpec> specs = Interners.newWeakInterner();

  /**
   * @param released gets the namespace in which an object has gone or changed its footprint
   */
  UsageTracker(Kind<T> kind, InformerFactory informers, Consumer<String> released) {
    this.kind = kind;
    informer = informers.add(kind, Query.ALL, object -> kind.cast(trimmed(object)));
    informer.listen(
        (before, after) -> {
          String namespace = ObjectMetas.of(requireNonNullElse(after, before)).getNamespace();
          Message old = before == null ? null : footprint(before);
          Message next = after == null ? null : footprint(after);
          if (Objects.equals(old, next)) {
            return;
          }
          Multiset<Message> counts =
              footprints.computeIfAbsent(namespace, unused -> LinkedHashMultiset.create());
          if (next != null) {
            counts.add(next);
          }
          if (old != null) {
            counts.remove(old);
            released.accept(namespace);
          }
          if (counts.isEmpty()) {
            footprints.remove(namespace);
          }
        });
  }

  Future<Void> synced() {
    return informer.synced();
  }

  /** Puts what the kind uses of each of the quota's resources that it tracks. */
  void putUsage(ResourceQuota quota, Instant now, Map<String, Quantity> used) {
    List<String> names =
        quota.getSpec().getHardMap().keySet().stream()
            .filter(name -> QuotaUsage.tracks(kind, name))
            .toList();
    names.forEach(name -> used.put(name, Quantities.ZERO));
    for (Multiset.Entry<Message> each : in(quota.getMetadata().getNamespace()).entrySet()) {
      Message footprint = requireNonNull(each.getElement());
      if (QuotaUsage.inScope(quota.getSpec(), footprint)) {
        Map<String, Quantity> own = QuotaUsage.of(kind, footprint, now);
        names.forEach(
            name ->
                used.merge(
                    name,
                    Quantities.times(own.getOrDefault(name, Quantities.ZERO), each.getCount()),
                    Quantities::plus));
      }
    }
  }

  /** When the namespace's deleted pods stop counting. */
  Stream<Instant> releases(String namespace) {
    return in(namespace).elementSet().stream()
        .flatMap(
            each -> each instanceof Pod pod ? QuotaUsage.releasedAt(pod).stream() : Stream.empty());
  }

  private Multiset<Message> in(String namespace) {
    return footprints.getOrDefault(namespace, LinkedHashMultiset.create());
  }

  private static Message footprint(Message trimmed) {
    return ObjectMetas.edit(
        trimmed,
        metadata -> metadata.clearName().clearNamespace().clearUid().clearResourceVersion());
  }

  private Message trimmed(T object) {
    ObjectMeta whole = ObjectMetas.of(object);
    ObjectMeta.Builder metadata =
        ObjectMetas.named(whole.getNamespace(), whole.getName()).toBuilder()
            .setUid(whole.getUid())
            .setResourceVersion(whole.getResourceVersion());
    if (object instanceof Pod pod) {
      if (whole.hasDeletionTimestamp()) {
        metadata
            .setDeletionTimestamp(whole.getDeletionTimestamp())
            .setDeletionGracePeriodSeconds(whole.getDeletionGracePeriodSeconds());
      }
      return Pod.newBuilder()
          .setMetadata(metadata)
          .setSpec(specs.intern(trimmed(pod.getSpec())))
          .setStatus(
              PodStatus.newBuilder()
                  .setQosClass(pod.getStatus().getQosClass())
                  .setPhase(Pods.finished(pod) ? "Succeeded" : ""))
          .build();
    }
    if (object instanceof PersistentVolumeClaim claim) {
      return PersistentVolumeClaim.newBuilder()
          .setMetadata(metadata.putAllAnnotations(whole.getAnnotationsMap()))
          .setSpec(claim.getSpec())
          .build();
    }
    return object instanceof Service service
        ? Service.newBuilder().setMetadata(metadata).setSpec(service.getSpec()).build()
        : ObjectMetas.with(kind.prototype(), metadata.build());
  }

  private static PodSpec trimmed(PodSpec whole) {
    PodSpec.Builder spec =
        PodSpec.newBuilder()
            .setPriorityClassName(whole.getPriorityClassName())
            .putAllOverhead(whole.getOverheadMap())
            .setResources(whole.getResources())
            .setAffinity(whole.getAffinity().toBuilder().clearNodeAffinity());
    if (whole.hasActiveDeadlineSeconds()) {
      spec.setActiveDeadlineSeconds(whole.getActiveDeadlineSeconds());
    }
    whole
        .getContainersList()
        .forEach(each -> spec.addContainersBuilder().setResources(each.getResources()));
    whole
        .getInitContainersList()
        .forEach(
            each ->
                spec.addInitContainersBuilder()
                    .setResources(each.getResources())
                    .setRestartPolicy(each.getRestartPolicy()));
    return spec.build();
  }
}
