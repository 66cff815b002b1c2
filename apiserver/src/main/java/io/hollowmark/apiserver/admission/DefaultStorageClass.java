package io.hollowmark.apiserver.admission;

import static io.hollowmark.runtime.loop.Future.succeededFuture;
import static java.util.Comparator.comparingLong;

import com.google.protobuf.Message;
import io.hollowmark.apiserver.admission.AdmissionRequest.Operation;
import io.hollowmark.apiserver.storage.WatchCaches;
import io.hollowmark.k8s.core.v1.PersistentVolumeClaim;
import io.hollowmark.k8s.storage.v1.StorageClass;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.runtime.loop.Future;

/** Gives a new claim that names no StorageClass the newest default one. */
public final class DefaultStorageClass implements AdmissionPlugin {
  private final WatchCaches caches;

  public DefaultStorageClass(WatchCaches caches) {
    this.caches = caches;
  }

  @Override
  public boolean handles(AdmissionRequest request) {
    return request.is(Operation.CREATE, Kinds.PERSISTENT_VOLUME_CLAIM);
  }

  @Override
  public Future<Message> mutate(AdmissionRequest request) {
    return succeededFuture(withDefaultClass((PersistentVolumeClaim) request.object()));
  }

  private PersistentVolumeClaim withDefaultClass(PersistentVolumeClaim claim) {
    if (claim.getSpec().hasStorageClassName()) {
      return claim;
    }
    return caches
        .all(Kinds.STORAGE_CLASS, "")
        .map(StorageClass::getMetadata)
        .filter(
            each ->
                each.getAnnotationsOrDefault("storageclass.kubernetes.io/is-default-class", "")
                    .equals("true"))
        .max(comparingLong(each -> each.getCreationTimestamp().getSeconds()))
        .map(
            newest ->
                claim.toBuilder()
                    .setSpec(claim.getSpec().toBuilder().setStorageClassName(newest.getName()))
                    .build())
        .orElse(claim);
  }
}
