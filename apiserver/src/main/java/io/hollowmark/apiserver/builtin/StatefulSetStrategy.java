package io.hollowmark.apiserver.builtin;

import io.hollowmark.apiserver.resource.FieldErrors;
import io.hollowmark.apiserver.resource.Strategy;
import io.hollowmark.k8s.apps.v1.StatefulSet;
import io.hollowmark.k8s.apps.v1.StatefulSetPersistentVolumeClaimRetentionPolicy;
import io.hollowmark.k8s.apps.v1.StatefulSetSpec;
import io.hollowmark.k8s.apps.v1.StatefulSetStatus;
import io.hollowmark.k8s.apps.v1.StatefulSetUpdateStrategy;
import io.hollowmark.k8s.core.v1.PersistentVolumeClaim;
import io.hollowmark.k8s.core.v1.PodTemplateSpec;
import io.hollowmark.k8s.core.v1.Volume;
import io.hollowmark.kube.wire.SemanticEquality;
import java.util.LinkedHashMap;
import java.util.Map;

/** A StatefulSet goes in order by default, and keeps what its pods' identities depend on. */
final class StatefulSetStrategy implements Strategy<StatefulSet> {
  @Override
  public StatefulSet defaults(StatefulSet set) {
    StatefulSet.Builder out = set.toBuilder();
    StatefulSetSpec.Builder spec = out.getSpecBuilder();
    PodDefaults.fill(spec.getTemplateBuilder().getSpecBuilder());
    if (!spec.hasReplicas()) {
      spec.setReplicas(1);
    }
    if (!spec.hasRevisionHistoryLimit()) {
      spec.setRevisionHistoryLimit(10);
    }
    if (spec.getPodManagementPolicy().isEmpty()) {
      spec.setPodManagementPolicy("OrderedReady");
    }
    StatefulSetUpdateStrategy.Builder strategy = spec.getUpdateStrategyBuilder();
    if (strategy.getType().isEmpty()
        || (strategy.getType().equals("RollingUpdate") && strategy.hasRollingUpdate())) {
      strategy
          .setType("RollingUpdate")
          .getRollingUpdateBuilder()
          .setPartition(strategy.getRollingUpdate().getPartition());
    }
    StatefulSetPersistentVolumeClaimRetentionPolicy.Builder retention =
        spec.getPersistentVolumeClaimRetentionPolicyBuilder();
    if (retention.getWhenDeleted().isEmpty()) {
      retention.setWhenDeleted("Retain");
    }
    if (retention.getWhenScaled().isEmpty()) {
      retention.setWhenScaled("Retain");
    }
    for (PersistentVolumeClaim.Builder claim : spec.getVolumeClaimTemplatesBuilderList()) {
      StorageStrategies.fill(claim.getSpecBuilder());
      if (claim.getStatus().getPhase().isEmpty()) {
        claim.getStatusBuilder().setPhase("Pending");
      }
    }
    return out.build();
  }

  @Override
  public void validate(StatefulSet set, FieldErrors errors) {
    StatefulSetSpec spec = set.getSpec();
    errors.at("spec.replicas").notNegative(spec.getReplicas());
    errors.at("spec.minReadySeconds").notNegative(spec.getMinReadySeconds());
    errors.at("spec.ordinals.start").notNegative(spec.getOrdinals().getStart());
    errors
        .at("spec.podManagementPolicy")
        .oneOf(spec.getPodManagementPolicy(), "OrderedReady", "Parallel");
    errors
        .at("spec.updateStrategy")
        .oneOf(spec.getUpdateStrategy().getType(), "RollingUpdate", "OnDelete");
    errors
        .at("spec.updateStrategy.rollingUpdate.partition")
        .notNegative(spec.getUpdateStrategy().getRollingUpdate().getPartition());
    if (spec.getUpdateStrategy().getType().equals("OnDelete")
        && spec.getUpdateStrategy().hasRollingUpdate()) {
      errors
          .at("spec.updateStrategy.rollingUpdate")
          .invalid(
              spec.getUpdateStrategy().getRollingUpdate(),
              "only allowed for updateStrategy 'RollingUpdate'");
    }
    // A container may mount a claim, which stands in for any volume of the same name.
    Map<String, Volume> volumes = new LinkedHashMap<>();
    spec.getTemplate()
        .getSpec()
        .getVolumesList()
        .forEach(volume -> volumes.put(volume.getName(), volume));
    spec.getVolumeClaimTemplatesList()
        .forEach(
            claim ->
                volumes.put(
                    claim.getMetadata().getName(),
                    Volume.newBuilder().setName(claim.getMetadata().getName()).build()));
    PodTemplateSpec.Builder template = spec.getTemplate().toBuilder();
    template.getSpecBuilder().clearVolumes().addAllVolumes(volumes.values());
    PodValidation.workload(
        spec.hasSelector() ? spec.getSelector() : null,
        template.build(),
        errors.at("spec"),
        "Always");
  }

  @Override
  public void validateStatus(StatefulSet object, FieldErrors errors) {
    StatefulSetStatus status = object.getStatus();
    StatusValidation.counts(status, errors.at("status"));
    StatusValidation.replicas(status, errors.at("status"));
  }

  @Override
  public void validateUpdate(StatefulSet before, StatefulSet after, FieldErrors errors) {
    if (!SemanticEquality.deepEqual(fixedPart(before), fixedPart(after))) {
      errors
          .at("spec")
          .forbidden(
              "updates to statefulset spec for fields other than 'replicas', 'ordinals', 'template', 'updateStrategy', 'revisionHistoryLimit', 'persistentVolumeClaimRetentionPolicy' and 'minReadySeconds' are forbidden");
    }
  }

  private static StatefulSetSpec fixedPart(StatefulSet set) {
    return set.getSpec().toBuilder()
        .clearReplicas()
        .clearOrdinals()
        .clearTemplate()
        .clearUpdateStrategy()
        .clearRevisionHistoryLimit()
        .clearPersistentVolumeClaimRetentionPolicy()
        .clearMinReadySeconds()
        .build();
  }
}
