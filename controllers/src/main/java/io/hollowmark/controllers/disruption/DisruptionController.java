package io.hollowmark.controllers.disruption;

import static com.google.common.collect.ImmutableSet.toImmutableSet;

import io.hollowmark.client.informer.Informer;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.controllers.queue.ControllerClient;
import io.hollowmark.controllers.queue.QueueOptions;
import io.hollowmark.controllers.queue.Reconciler;
import io.hollowmark.controllers.queue.WorkQueue;
import io.hollowmark.controllers.queue.WorkQueues;
import io.hollowmark.controllers.selection.SelectedPods;
import io.hollowmark.k8s.apps.v1.Deployment;
import io.hollowmark.k8s.apps.v1.ReplicaSet;
import io.hollowmark.k8s.apps.v1.StatefulSet;
import io.hollowmark.k8s.core.v1.ReplicationController;
import io.hollowmark.k8s.meta.v1.OwnerReference;
import io.hollowmark.k8s.policy.v1.PodDisruptionBudget;
import io.hollowmark.k8s.policy.v1.PodDisruptionBudgetStatus;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.select.Selector;
import io.hollowmark.kube.time.Times;
import io.hollowmark.runtime.loop.Future;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;

/** Keeps each disruption budget's status current. */
public final class DisruptionController implements Reconciler<PodDisruptionBudget> {
  private static final QueueOptions QUEUE = QueueOptions.of("disruption", 1);

  private record Scale(String uid, int replicas) {}

  private final ControllerClient client;
  private final Informer<Deployment> deployments;
  private final Informer<ReplicaSet> replicaSets;
  private final Informer<StatefulSet> statefulSets;
  private final Informer<ReplicationController> replicationControllers;
  private final SelectedPods<PodDisruptionBudget, BudgetPods> pods;
  private final WorkQueue queue;

  public DisruptionController(
      InformerFactory informers, WorkQueues queues, ControllerClient client) {
    this.client = client;
    deployments = informers.of(Kinds.DEPLOYMENT);
    replicaSets = informers.of(Kinds.REPLICA_SET);
    statefulSets = informers.of(Kinds.STATEFUL_SET);
    replicationControllers = informers.of(Kinds.REPLICATION_CONTROLLER);
    Informer<PodDisruptionBudget> budgets = informers.of(Kinds.POD_DISRUPTION_BUDGET);
    queue = queues.forEach(QUEUE, budgets, this);
    pods =
        new SelectedPods<>(
            budgets,
            budget ->
                budget.getSpec().hasSelector()
                    ? Optional.of(Selector.of(budget.getSpec().getSelector()))
                    : Optional.empty(),
            informers.of(Kinds.POD),
            BudgetPods::new,
            queue);
  }

  @Override
  public Future<?> reconcile(PodDisruptionBudget budget) {
    BudgetPods selected = pods.of(budget);
    Set<Optional<Scale>> scales =
        selected.controllers().stream()
            .map(owner -> scale(budget.getMetadata().getNamespace(), owner))
            .collect(toImmutableSet());
    OptionalInt total =
        scales.contains(Optional.<Scale>empty())
            ? OptionalInt.empty()
            : OptionalInt.of(
                scales.stream().mapToInt(scale -> scale.orElseThrow().replicas()).sum());
    PodDisruptionBudgetStatus status = DisruptionPlan.status(budget, selected, total, client.now());
    status
        .getDisruptedPodsMap()
        .values()
        .forEach(
            when ->
                queue.addAt(
                    ObjectMetas.key(budget),
                    Times.instant(when).plus(DisruptionPlan.EVICTION_TIMEOUT)));
    if (total.isEmpty()) {
      queue.addAfter(ObjectMetas.key(budget), Duration.ofSeconds(5));
    }
    return client.status(
        Kinds.POD_DISRUPTION_BUDGET, budget, budget.toBuilder().setStatus(status).build());
  }

  /** A ReplicaSet answers for its Deployment. */
  private Optional<Scale> scale(String namespace, OwnerReference owner) {
    String key = ObjectMetas.key(namespace, owner.getName());
    return switch (owner.getKind()) {
      case "Deployment" ->
          Optional.ofNullable(deployments.get(key))
              .map(found -> new Scale(owner.getUid(), found.getSpec().getReplicas()));
      case "StatefulSet" ->
          Optional.ofNullable(statefulSets.get(key))
              .map(found -> new Scale(owner.getUid(), found.getSpec().getReplicas()));
      case "ReplicationController" ->
          Optional.ofNullable(replicationControllers.get(key))
              .map(found -> new Scale(owner.getUid(), found.getSpec().getReplicas()));
      case "ReplicaSet" ->
          Optional.ofNullable(replicaSets.get(key))
              .map(
                  found ->
                      ObjectMetas.controller(found.getMetadata())
                          .flatMap(parent -> scale(namespace, parent))
                          .orElse(new Scale(owner.getUid(), found.getSpec().getReplicas())));
      default -> Optional.empty();
    };
  }
}
