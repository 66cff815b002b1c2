package io.hollowmark.apiserver.builtin;

import com.google.common.primitives.Longs;
import io.hollowmark.apiserver.resource.FieldErrors;
import io.hollowmark.apiserver.resource.Strategy;
import io.hollowmark.k8s.apps.v1.DaemonSet;
import io.hollowmark.k8s.apps.v1.DaemonSetSpec;
import io.hollowmark.k8s.apps.v1.DaemonSetUpdateStrategy;
import io.hollowmark.k8s.apps.v1.RollingUpdateDaemonSet;
import io.hollowmark.kube.object.IntOrPercent;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.placement.DaemonPlacement;
import io.hollowmark.kube.wire.SemanticEquality;
import java.util.Objects;

/** A DaemonSet rolls one node at a time by default, and counts the changes to its template. */
final class DaemonSetStrategy implements Strategy<DaemonSet> {
  @Override
  public DaemonSet defaults(DaemonSet set) {
    DaemonSet.Builder out = set.toBuilder();
    DaemonSetSpec.Builder spec = out.getSpecBuilder();
    PodDefaults.fill(spec.getTemplateBuilder().getSpecBuilder());
    if (!spec.hasRevisionHistoryLimit()) {
      spec.setRevisionHistoryLimit(10);
    }
    DaemonSetUpdateStrategy.Builder strategy = spec.getUpdateStrategyBuilder();
    if (strategy.getType().isEmpty()) {
      strategy.setType("RollingUpdate");
    }
    if (strategy.getType().equals("RollingUpdate")) {
      RollingUpdateDaemonSet.Builder rolling = strategy.getRollingUpdateBuilder();
      if (!rolling.hasMaxUnavailable()) {
        rolling.setMaxUnavailable(IntOrPercent.of(1));
      }
      if (!rolling.hasMaxSurge()) {
        rolling.setMaxSurge(IntOrPercent.of(0));
      }
    }
    return out.build();
  }

  @Override
  public DaemonSet prepareForCreate(DaemonSet set) {
    return withTemplateGeneration(set, Math.max(1, templateGeneration(set)));
  }

  @Override
  public DaemonSet prepareForUpdate(DaemonSet before, DaemonSet after) {
    return withTemplateGeneration(
        after,
        templateGeneration(before)
            + (SemanticEquality.deepEqual(
                    before.getSpec().getTemplate(), after.getSpec().getTemplate())
                ? 0
                : 1));
  }

  @Override
  public void validate(DaemonSet set, FieldErrors errors) {
    DaemonSetSpec spec = set.getSpec();
    PodValidation.workload(
        spec.hasSelector() ? spec.getSelector() : null,
        spec.getTemplate(),
        errors.at("spec"),
        "Always");
    errors.at("spec.minReadySeconds").notNegative(spec.getMinReadySeconds());
    errors.at("spec.revisionHistoryLimit").notNegative(spec.getRevisionHistoryLimit());
    errors
        .at("spec.updateStrategy")
        .oneOf(spec.getUpdateStrategy().getType(), "RollingUpdate", "OnDelete");
    if (spec.getUpdateStrategy().getType().equals("RollingUpdate")) {
      RollingUpdateDaemonSet rolling = spec.getUpdateStrategy().getRollingUpdate();
      FieldErrors here = errors.at("spec.updateStrategy.rollingUpdate");
      boolean noneUnavailable =
          PodValidation.countOrPercent(
              rolling.getMaxUnavailable(), true, here.at("maxUnavailable"));
      boolean noSurge =
          PodValidation.countOrPercent(rolling.getMaxSurge(), true, here.at("maxSurge"));
      if (noneUnavailable && noSurge) {
        here.at("maxUnavailable").required("cannot be 0 when maxSurge is 0");
      }
      if (!noneUnavailable && !noSurge) {
        here.at("maxSurge")
            .invalid(rolling.getMaxSurge(), "may not be set when maxUnavailable is non-zero");
      }
    }
  }

  @Override
  public void validateStatus(DaemonSet object, FieldErrors errors) {
    StatusValidation.counts(object.getStatus(), errors.at("status"));
  }

  @Override
  public void validateUpdate(DaemonSet before, DaemonSet after, FieldErrors errors) {
    errors
        .at("spec.selector")
        .immutable(before.getSpec().getSelector(), after.getSpec().getSelector());
  }

  private static long templateGeneration(DaemonSet set) {
    return Objects.requireNonNullElse(
        Longs.tryParse(
            set.getMetadata().getAnnotationsOrDefault(DaemonPlacement.GENERATION_ANNOTATION, "")),
        1L);
  }

  private static DaemonSet withTemplateGeneration(DaemonSet set, long generation) {
    return ObjectMetas.edit(
        set,
        metadata ->
            metadata.putAnnotations(
                DaemonPlacement.GENERATION_ANNOTATION, Long.toString(generation)));
  }
}
