package io.hollowmark.apiserver.resource;

import io.hollowmark.k8s.apps.v1.DaemonSet;
import io.hollowmark.k8s.apps.v1.DaemonSetSpec;
import io.hollowmark.k8s.apps.v1.RollingUpdateDaemonSet;
import io.hollowmark.kube.object.IntOrPercent;
import io.hollowmark.kube.object.Metas;
import io.hollowmark.kube.placement.DaemonPlacement;
import io.hollowmark.kube.wire.Canonical;

/** A DaemonSet rolls one node at a time by default, and counts the changes to its template. */
final class DaemonSetRules implements Rules<DaemonSet> {
  @Override
  public DaemonSet defaults(DaemonSet set) {
    DaemonSet.Builder out = set.toBuilder();
    DaemonSetSpec.Builder spec = out.getSpecBuilder();
    PodRules.defaults(spec.getTemplateBuilder().getSpecBuilder());
    if (!spec.hasRevisionHistoryLimit()) {
      spec.setRevisionHistoryLimit(10);
    }
    if (!spec.getUpdateStrategy().getType().equals("OnDelete")) {
      RollingUpdateDaemonSet.Builder rolling =
          spec.getUpdateStrategyBuilder().setType("RollingUpdate").getRollingUpdateBuilder();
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
  public DaemonSet created(DaemonSet set) {
    return withTemplateGeneration(set.toBuilder().clearStatus().build(), 1);
  }

  @Override
  public DaemonSet updated(DaemonSet before, DaemonSet after) {
    long generation =
        Long.parseLong(
            before
                .getMetadata()
                .getAnnotationsOrDefault(DaemonPlacement.GENERATION_ANNOTATION, "1"));
    return withTemplateGeneration(
        after,
        generation
            + (Canonical.same(before.getSpec().getTemplate(), after.getSpec().getTemplate())
                ? 0
                : 1));
  }

  private static DaemonSet withTemplateGeneration(DaemonSet set, long generation) {
    return Metas.edit(
        set,
        metadata ->
            metadata.putAnnotations(
                DaemonPlacement.GENERATION_ANNOTATION, Long.toString(generation)));
  }
}
