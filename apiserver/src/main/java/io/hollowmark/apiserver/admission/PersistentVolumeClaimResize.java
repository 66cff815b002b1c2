package io.hollowmark.apiserver.admission;

import static io.hollowmark.runtime.loop.Future.succeededFuture;

import io.hollowmark.apiserver.admission.AdmissionRequest.Operation;
import io.hollowmark.apiserver.storage.WatchCaches;
import io.hollowmark.k8s.core.v1.PersistentVolumeClaim;
import io.hollowmark.k8s.quantity.Quantity;
import io.hollowmark.k8s.storage.v1.StorageClass;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Quantities;
import io.hollowmark.runtime.loop.Future;

/** Lets a claim grow only if it is bound and its StorageClass allows expansion. */
public final class PersistentVolumeClaimResize implements AdmissionPlugin {
  private final WatchCaches caches;

  public PersistentVolumeClaimResize(WatchCaches caches) {
    this.caches = caches;
  }

  @Override
  public boolean handles(AdmissionRequest request) {
    return request.is(Operation.UPDATE, Kinds.PERSISTENT_VOLUME_CLAIM);
  }

  @Override
  public Future<Void> validate(AdmissionRequest request) {
    if (request.oldObject() instanceof PersistentVolumeClaim old
        && Quantities.compare(size((PersistentVolumeClaim) request.object()), size(old)) > 0) {
      if (!old.getStatus().getPhase().equals("Bound")) {
        throw request.forbidden("Only bound persistent volume claims can be expanded");
      }
      StorageClass storage =
          caches.find(Kinds.STORAGE_CLASS, "", old.getSpec().getStorageClassName());
      if (storage == null || !storage.getAllowVolumeExpansion()) {
        throw request.forbidden(
            "only dynamically provisioned pvc can be resized and the storageclass that provisions the pvc must support resize");
      }
    }
    return succeededFuture();
  }

  private static Quantity size(PersistentVolumeClaim claim) {
    return claim.getSpec().getResources().getRequestsOrDefault("storage", Quantities.ZERO);
  }
}
