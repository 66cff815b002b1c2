package io.hollowmark.controllers.deployment;

import io.hollowmark.client.informer.Informer;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.controllers.ownership.ControllerRefManager;
import io.hollowmark.controllers.queue.ControllerClient;
import io.hollowmark.controllers.queue.QueueOptions;
import io.hollowmark.controllers.queue.Reconciler;
import io.hollowmark.controllers.queue.WorkQueue;
import io.hollowmark.controllers.queue.WorkQueues;
import io.hollowmark.k8s.apps.v1.Deployment;
import io.hollowmark.k8s.apps.v1.DeploymentStatus;
import io.hollowmark.k8s.apps.v1.ReplicaSet;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.select.Selector;
import io.hollowmark.runtime.loop.Future;
import java.util.List;

/** Makes the ReplicaSet of a Deployment's template, applies the next sizes, and reports. */
public final class DeploymentController implements Reconciler<Deployment> {
  private static final QueueOptions QUEUE = QueueOptions.of("deployment", 5);
  private final ControllerClient client;
  private final ControllerRefManager<Deployment, ReplicaSet> replicaSets;
  private final Informer<ReplicaSet> allSets;
  private final ControllerRefManager<ReplicaSet, Pod> pods;
  private final WorkQueue queue;

  public DeploymentController(
      InformerFactory informers, WorkQueues queues, ControllerClient client) {
    this.client = client;
    allSets = informers.of(Kinds.REPLICA_SET);
    replicaSets =
        new ControllerRefManager<>(
            Kinds.DEPLOYMENT,
            Kinds.REPLICA_SET,
            deployment -> Selector.of(deployment.getSpec().getSelector()),
            informers,
            client);
    pods =
        new ControllerRefManager<>(
            Kinds.REPLICA_SET,
            Kinds.POD,
            set -> Selector.of(set.getSpec().getSelector()),
            informers,
            client);
    queue = queues.forEach(QUEUE, informers.of(Kinds.DEPLOYMENT), this);
    replicaSets.onChange(queue::add);
    informers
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

  @Override
  public Future<?> reconcile(Deployment deployment) {
    return replicaSets
        .claim(deployment)
        .compose(
            claimed -> {
              OwnedReplicaSets sets = replicaSetsOf(deployment);
              if (deployment.getMetadata().hasDeletionTimestamp()) {
                return syncStatus(sets, false);
              }
              boolean oldPodsRemain =
                  !sets.rolls()
                      && sets.old().stream()
                          .anyMatch(
                              set ->
                                  set.getSpec().getReplicas() + set.getStatus().getReplicas() > 0
                                      || !pods.of(set).stream().allMatch(Pods::finished));
              if (sets.current().isEmpty() && !ScalingPlan.scalingOnly(sets) && !oldPodsRemain) {
                return create(sets);
              }
              return ControllerClient.each(
                      sets.current().stream().toList(),
                      current -> client.patch(Kinds.REPLICA_SET, current, sets.asNewest(current)))
                  .compose(marked -> scaleAndSyncStatus(replicaSetsOf(deployment), oldPodsRemain));
            });
  }

  private Future<Void> create(OwnedReplicaSets sets) {
    Deployment deployment = sets.deployment();
    ReplicaSet fresh = sets.scaled(sets.fresh(), ScalingPlan.grown(sets, 0));
    if (allSets.get(ObjectMetas.key(fresh)) != null) {
      return client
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
    return client
        .create(Kinds.REPLICA_SET, fresh)
        .onComplete(
            made -> recordEvent(deployment, made, 0),
            failure ->
                client.warning(
                    Kinds.DEPLOYMENT,
                    deployment.getMetadata(),
                    "ReplicaSetCreateError",
                    "Failed to create new replica set \""
                        + fresh.getMetadata().getName()
                        + "\": "
                        + failure.getMessage()))
        .compose(made -> syncStatus(replicaSetsOf(deployment), true))
        // Upstream goes on with the Deployment as it was read. Its second write of the status meets
        // a conflict, and takes a request from the rate limit all the same.
        .compose(recorded -> scaleAndSyncStatus(replicaSetsOf(deployment), false));
  }

  private Future<Void> scaleAndSyncStatus(OwnedReplicaSets sets, boolean oldPodsRemain) {
    return scale(sets, oldPodsRemain).compose(scaled -> syncStatus(sets, false));
  }

  private Future<Void> scale(OwnedReplicaSets sets, boolean oldPodsRemain) {
    return ControllerClient.inTurn(
        ScalingPlan.next(sets, oldPodsRemain).entrySet(),
        size ->
            client
                .patch(
                    Kinds.REPLICA_SET, size.getKey(), sets.scaled(size.getKey(), size.getValue()))
                .onSuccess(
                    scaled ->
                        recordEvent(
                            sets.deployment(), scaled, size.getKey().getSpec().getReplicas())));
  }

  /**
   * The revision travels with the status, as that subresource lets a Deployment's annotations
   * through.
   */
  private Future<Void> syncStatus(OwnedReplicaSets sets, boolean created) {
    Deployment deployment = sets.deployment();
    DeploymentStatus status = DeploymentProgress.status(sets, created, client.now());
    DeploymentProgress.deadline(deployment, status)
        .ifPresentOrElse(
            time -> queue.addAt(ObjectMetas.key(deployment), time),
            () -> queue.cancelDelayed(ObjectMetas.key(deployment)));
    Deployment.Builder next = deployment.toBuilder().setStatus(status);
    sets.current()
        .ifPresent(
            current ->
                next.getMetadataBuilder()
                    .putAnnotations(
                        OwnedReplicaSets.REVISION,
                        Long.toString(OwnedReplicaSets.revision(current))));
    List<ReplicaSet> expired =
        DeploymentProgress.complete(deployment, status) || deployment.getSpec().getPaused()
            ? sets.expired()
            : List.of();
    return client
        .status(Kinds.DEPLOYMENT, deployment, next.build())
        .compose(
            written ->
                ControllerClient.each(
                    expired, set -> client.delete(Kinds.REPLICA_SET, set.getMetadata())));
  }

  private void recordEvent(Deployment deployment, ReplicaSet set, int from) {
    int to = set.getSpec().getReplicas();
    if (to != from) {
      client.normal(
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

  private OwnedReplicaSets replicaSetsOf(Deployment deployment) {
    return OwnedReplicaSets.of(deployment, replicaSets.of(deployment));
  }
}
