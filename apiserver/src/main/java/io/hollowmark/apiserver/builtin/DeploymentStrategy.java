package io.hollowmark.apiserver.builtin;

import io.hollowmark.apiserver.resource.FieldErrors;
import io.hollowmark.apiserver.resource.Strategy;
import io.hollowmark.k8s.apps.v1.Deployment;
import io.hollowmark.k8s.apps.v1.DeploymentSpec;
import io.hollowmark.k8s.apps.v1.DeploymentStatus;
import io.hollowmark.k8s.apps.v1.RollingUpdateDeployment;
import io.hollowmark.kube.object.IntOrPercent;
import io.hollowmark.kube.object.ObjectMetas;

/**
 * A Deployment rolls a quarter at a time by default. Its annotations count as its spec, since its
 * ReplicaSets copy them.
 */
final class DeploymentStrategy implements Strategy<Deployment> {
  @Override
  public Deployment defaults(Deployment deployment) {
    Deployment.Builder out = deployment.toBuilder();
    DeploymentSpec.Builder spec = out.getSpecBuilder();
    PodDefaults.fill(spec.getTemplateBuilder().getSpecBuilder());
    if (!spec.hasReplicas()) {
      spec.setReplicas(1);
    }
    if (!spec.hasRevisionHistoryLimit()) {
      spec.setRevisionHistoryLimit(10);
    }
    if (!spec.hasProgressDeadlineSeconds()) {
      spec.setProgressDeadlineSeconds(600);
    }
    io.hollowmark.k8s.apps.v1.DeploymentStrategy.Builder strategy = spec.getStrategyBuilder();
    if (strategy.getType().isEmpty()) {
      strategy.setType("RollingUpdate");
    }
    if (strategy.getType().equals("RollingUpdate")) {
      RollingUpdateDeployment.Builder rolling = strategy.getRollingUpdateBuilder();
      if (!rolling.hasMaxUnavailable()) {
        rolling.setMaxUnavailable(IntOrPercent.of("25%"));
      }
      if (!rolling.hasMaxSurge()) {
        rolling.setMaxSurge(IntOrPercent.of("25%"));
      }
    }
    return out.build();
  }

  @Override
  public Deployment prepareForStatusUpdate(Deployment before, Deployment after) {
    return ObjectMetas.edit(
        after,
        metadata -> metadata.clearLabels().putAllLabels(before.getMetadata().getLabelsMap()));
  }

  @Override
  public boolean newGeneration(Deployment before, Deployment after) {
    return Strategy.super.newGeneration(before, after)
        || !before
            .getMetadata()
            .getAnnotationsMap()
            .equals(after.getMetadata().getAnnotationsMap());
  }

  @Override
  public void validate(Deployment deployment, FieldErrors errors) {
    DeploymentSpec spec = deployment.getSpec();
    errors.at("spec.replicas").notNegative(spec.getReplicas());
    PodValidation.workload(
        spec.hasSelector() ? spec.getSelector() : null,
        spec.getTemplate(),
        errors.at("spec"),
        "Always");
    errors.at("spec.minReadySeconds").notNegative(spec.getMinReadySeconds());
    errors.at("spec.revisionHistoryLimit").notNegative(spec.getRevisionHistoryLimit());
    if (spec.getProgressDeadlineSeconds() <= spec.getMinReadySeconds()) {
      errors
          .at("spec.progressDeadlineSeconds")
          .invalid(spec.getProgressDeadlineSeconds(), "must be greater than minReadySeconds");
    }
    io.hollowmark.k8s.apps.v1.DeploymentStrategy strategy = spec.getStrategy();
    errors.at("spec.strategy").oneOf(strategy.getType(), "Recreate", "RollingUpdate");
    FieldErrors here = errors.at("spec.strategy.rollingUpdate");
    if (strategy.getType().equals("RollingUpdate")) {
      boolean noneUnavailable =
          PodValidation.countOrPercent(
              strategy.getRollingUpdate().getMaxUnavailable(), true, here.at("maxUnavailable"));
      boolean noSurge =
          PodValidation.countOrPercent(
              strategy.getRollingUpdate().getMaxSurge(), false, here.at("maxSurge"));
      if (noneUnavailable && noSurge) {
        here.at("maxUnavailable").invalid(0, "may not be 0 when `maxSurge` is 0");
      }
    } else if (strategy.getType().equals("Recreate") && strategy.hasRollingUpdate()) {
      here.forbidden("may not be specified when strategy `type` is 'Recreate'");
    }
  }

  @Override
  public void validateStatus(Deployment object, FieldErrors errors) {
    DeploymentStatus status = object.getStatus();
    StatusValidation.counts(status, errors.at("status"));
    StatusValidation.replicas(status, errors.at("status"));
  }

  @Override
  public void validateUpdate(Deployment before, Deployment after, FieldErrors errors) {
    errors
        .at("spec.selector")
        .immutable(before.getSpec().getSelector(), after.getSpec().getSelector());
  }
}
