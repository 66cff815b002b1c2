package io.hollowmark.controllers.deployment;

import io.hollowmark.client.informer.Informer;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.controllers.ownership.Dependents;
import io.hollowmark.controllers.queue.WorkQueue;
import io.hollowmark.controllers.queue.WorkQueues;
import io.hollowmark.controllers.queue.Writer;
import io.hollowmark.k8s.apps.v1.Deployment;
import io.hollowmark.k8s.apps.v1.DeploymentStatus;
import io.hollowmark.k8s.apps.v1.ReplicaSet;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.select.Selector;
import io.hollowmark.runtime.Future;
import java.util.List;

/** Makes the ReplicaSet of a Deployment's template, applies the next sizes, and reports. */
public final class DeploymentController {
  private final Writer writer;
  private final Dependents<Deployment, ReplicaSet> replicaSets;
  private final Informer<ReplicaSet> allSets;
  private final Dependents<ReplicaSet, Pod> pods;
  private final WorkQueue queue;

  public DeploymentController(InformerFactory caches, WorkQueues queues, Writer writer) {
    this.writer = writer;
    allSets = caches.of(Kinds.REPLICA_SET);
    replicaSets =
        new Dependents<>(
            Kinds.DEPLOYMENT,
            Kinds.REPLICA_SET,
            deployment -> Selector.of(deployment.getSpec().getSelector()),
            caches,
            writer);
    pods =
        new Dependents<>(
            Kinds.REPLICA_SET,
            Kinds.POD,
            set -> Selector.of(set.getSpec().getSelector()),
            caches,
            writer);
    queue = queues.forEach("deployment", caches.of(Kinds.DEPLOYMENT), this::pass);
    replicaSets.wake(queue);
    caches
        .of(Kinds.POD)
        .listen(
            (before, after) -> {
              if (before != null && (after == null || Pods.finished(after))) {
                pods.ownerOf(before)
                    .flatMap(replicaSets::ownerOf)
                    .filter(owner -> owner.getSpec().getStrategy().getType().equals("Recreate"))
                    .ifPresent(owner -> queue.add(ObjectMetas.key(owner)));
              }
            });
  }

  private Future<?> pass(Deployment deployment) {
    return replicaSets
        .claim(deployment)
        .compose(
            claimed -> {
              Generations sets = look(deployment);
              if (deployment.getMetadata().hasDeletionTimestamp()) {
                return report(deployment, false);
              }
              boolean oldPodsRemain =
                  !sets.rolls()
                      && sets.old().stream()
                          .anyMatch(
                              set ->
                                  set.getSpec().getReplicas() + set.getStatus().getReplicas() > 0
                                      || !pods.of(set).stream().allMatch(Pods::finished));
              if (sets.current().isEmpty() && !Sizes.scalingOnly(sets) && !oldPodsRemain) {
                return create(sets);
              }
              return Writer.each(
                      sets.current().stream().toList(),
                      current -> writer.patch(Kinds.REPLICA_SET, current, sets.asNewest(current)))
                  .compose(marked -> scale(look(deployment), oldPodsRemain))
                  .compose(scaled -> report(deployment, false));
            });
  }

  private Future<Void> create(Generations sets) {
    Deployment deployment = sets.deployment();
    ReplicaSet fresh = sets.scaled(sets.fresh(), Sizes.grown(sets, 0));
    if (allSets.get(ObjectMetas.key(fresh)) != null) {
      return writer
          .status(
              Kinds.DEPLOYMENT,
              deployment,
              deployment.toBuilder()
                  .setStatus(
                      deployment.getStatus().toBuilder()
                          .setCollisionCount(deployment.getStatus().getCollisionCount() + 1))
                  .build())
          .mapEmpty();
    }
    return writer
        .create(Kinds.REPLICA_SET, fresh)
        .onComplete(
            made -> announce(deployment, made, 0),
            failure ->
                writer.warning(
                    Kinds.DEPLOYMENT,
                    deployment.getMetadata(),
                    "ReplicaSetCreateError",
                    "Failed to create new replica set \""
                        + fresh.getMetadata().getName()
                        + "\": "
                        + failure.getMessage()))
        .compose(made -> report(deployment, true));
  }

  private Future<Void> scale(Generations sets, boolean oldPodsRemain) {
    return Writer.each(
        Sizes.next(sets, oldPodsRemain).entrySet(),
        size ->
            writer
                .patch(
                    Kinds.REPLICA_SET, size.getKey(), sets.scaled(size.getKey(), size.getValue()))
                .onSuccess(
                    scaled ->
                        announce(
                            sets.deployment(), scaled, size.getKey().getSpec().getReplicas())));
  }

  /**
   * The revision travels with the status, as that subresource lets a Deployment's annotations
   * through.
   */
  private Future<Void> report(Deployment deployment, boolean created) {
    Generations sets = look(deployment);
    DeploymentStatus status = Progress.status(sets, created, writer.now());
    Progress.deadline(deployment, status)
        .ifPresentOrElse(
            time -> queue.addAt(ObjectMetas.key(deployment), time),
            () -> queue.dropAlarm(ObjectMetas.key(deployment)));
    Deployment.Builder next = deployment.toBuilder().setStatus(status);
    sets.current()
        .ifPresent(
            current ->
                next.getMetadataBuilder()
                    .putAnnotations(
                        Generations.REVISION, Long.toString(Generations.revision(current))));
    List<ReplicaSet> expired =
        Progress.complete(deployment, status) || deployment.getSpec().getPaused()
            ? sets.expired()
            : List.of();
    return writer
        .status(Kinds.DEPLOYMENT, deployment, next.build())
        .compose(
            written ->
                Writer.each(expired, set -> writer.delete(Kinds.REPLICA_SET, set.getMetadata())));
  }

  private void announce(Deployment deployment, ReplicaSet set, int from) {
    int to = set.getSpec().getReplicas();
    if (to != from) {
      writer.normal(
          Kinds.DEPLOYMENT,
          deployment.getMetadata(),
          "ScalingReplicaSet",
          "Scaled "
              + (to > from ? "up" : "down")
              + " replica set "
              + set.getMetadata().getName()
              + " from "
              + from
              + " to "
              + to);
    }
  }

  private Generations look(Deployment deployment) {
    return Generations.of(deployment, replicaSets.of(deployment));
  }
}
