package io.hollowmark.apiserver.builtin;

import io.hollowmark.apiserver.resource.FieldErrors;
import io.hollowmark.apiserver.resource.Strategy;
import io.hollowmark.k8s.core.v1.PersistentVolume;
import io.hollowmark.k8s.core.v1.PersistentVolumeClaim;
import io.hollowmark.k8s.core.v1.PersistentVolumeClaimSpec;
import io.hollowmark.k8s.core.v1.PersistentVolumeClaimStatus;
import io.hollowmark.k8s.core.v1.PersistentVolumeSpec;
import io.hollowmark.k8s.core.v1.PersistentVolumeStatus;
import io.hollowmark.k8s.storage.v1.StorageClass;

/**
 * Volumes, claims and their classes. The controllers add the protection finalizers, so without them
 * nothing holds up a deletion.
 */
final class StorageStrategies {
  static final Strategy<PersistentVolumeClaim> CLAIM =
      new Strategy<>() {
        @Override
        public PersistentVolumeClaim defaults(PersistentVolumeClaim claim) {
          PersistentVolumeClaim.Builder out = claim.toBuilder();
          fill(out.getSpecBuilder());
          return out.build();
        }

        @Override
        public PersistentVolumeClaim prepareForCreate(PersistentVolumeClaim claim) {
          return claim.toBuilder()
              .setStatus(PersistentVolumeClaimStatus.newBuilder().setPhase("Pending"))
              .build();
        }

        @Override
        public void validate(PersistentVolumeClaim claim, FieldErrors errors) {
          if (claim.getSpec().getAccessModesCount() == 0) {
            errors.at("spec.accessModes").required("at least 1 access mode is required");
          }
          if (!claim.getSpec().getResources().containsRequests("storage")) {
            errors.at("spec.resources[storage]").required("");
          }
        }
      };

  static final Strategy<PersistentVolume> VOLUME =
      new Strategy<>() {
        @Override
        public PersistentVolume defaults(PersistentVolume volume) {
          PersistentVolumeSpec.Builder spec = volume.getSpec().toBuilder();
          if (spec.getPersistentVolumeReclaimPolicy().isEmpty()) {
            spec.setPersistentVolumeReclaimPolicy("Retain");
          }
          if (!spec.hasVolumeMode()) {
            spec.setVolumeMode("Filesystem");
          }
          return volume.toBuilder().setSpec(spec).build();
        }

        @Override
        public PersistentVolume prepareForCreate(PersistentVolume volume) {
          return volume.toBuilder()
              .setStatus(
                  PersistentVolumeStatus.newBuilder()
                      .setPhase("Pending")
                      .setLastPhaseTransitionTime(volume.getMetadata().getCreationTimestamp()))
              .build();
        }
      };

  static final Strategy<StorageClass> CLASS =
      new Strategy<>() {
        @Override
        public StorageClass defaults(StorageClass storage) {
          StorageClass.Builder out = storage.toBuilder();
          if (!out.hasReclaimPolicy()) {
            out.setReclaimPolicy("Delete");
          }
          if (!out.hasVolumeBindingMode()) {
            out.setVolumeBindingMode("Immediate");
          }
          return out.build();
        }

        @Override
        public void validate(StorageClass storage, FieldErrors errors) {
          if (storage.getProvisioner().isEmpty()) {
            errors.at("provisioner").required("");
          }
        }
      };

  private StorageStrategies() {}

  static void fill(PersistentVolumeClaimSpec.Builder spec) {
    if (!spec.hasVolumeMode()) {
      spec.setVolumeMode("Filesystem");
    }
  }
}
