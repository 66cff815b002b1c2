package io.hollowmark.controllers.statefulset;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.LinkedHashMultiset;
import com.google.common.collect.Multiset;
import io.hollowmark.client.informer.Informer;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.controllers.ownership.ControllerHistory;
import io.hollowmark.controllers.ownership.ControllerRefManager;
import io.hollowmark.controllers.ownership.PodControl;
import io.hollowmark.controllers.ownership.ReplicaCounts;
import io.hollowmark.controllers.queue.ControllerClient;
import io.hollowmark.controllers.queue.WorkQueue;
import io.hollowmark.controllers.queue.WorkQueues;
import io.hollowmark.k8s.apps.v1.ControllerRevision;
import io.hollowmark.k8s.apps.v1.StatefulSet;
import io.hollowmark.k8s.apps.v1.StatefulSetStatus;
import io.hollowmark.k8s.core.v1.PersistentVolumeClaim;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.select.Selector;
import io.hollowmark.runtime.Future;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;

/** Carries out ordinal plans, and reports which revision the pods have. */
public final class StatefulSetController {
  private final ControllerClient client;
  private final PodControl podControl;
  private final ControllerRefManager<StatefulSet, Pod> pods;
  private final ControllerHistory<StatefulSet> revisions;
  private final Informer<PersistentVolumeClaim> claims;
  private final WorkQueue queue;

  public StatefulSetController(
      InformerFactory informers, WorkQueues queues, ControllerClient client) {
    this.client = client;
    podControl = new PodControl(Kinds.STATEFUL_SET, client);
    Function<StatefulSet, Selector> selector = set -> Selector.of(set.getSpec().getSelector());
    pods =
        new ControllerRefManager<>(Kinds.STATEFUL_SET, Kinds.POD, selector, informers, client)
            .adoptingOnly((set, pod) -> StatefulSetPlan.ordinal(set, pod) >= 0);
    revisions =
        new ControllerHistory<>(
            Kinds.STATEFUL_SET, selector, "controller.kubernetes.io/hash", informers, client);
    claims = informers.of(Kinds.PERSISTENT_VOLUME_CLAIM);
    queue = queues.forEach("statefulset", informers.of(Kinds.STATEFUL_SET), this::reconcile);
    pods.enqueueOwners(queue);
  }

  private Future<?> reconcile(StatefulSet set) {
    if (set.getMetadata().hasDeletionTimestamp()) {
      return Future.succeededFuture();
    }
    return pods.claim(set)
        .compose(claimed -> revisions.current(set, set.getSpec().getTemplate()))
        .compose(
            updateRevision -> {
              ControllerRevision currentRevision =
                  revisions.of(set).stream()
                      .filter(each -> name(each).equals(set.getStatus().getCurrentRevision()))
                      .findFirst()
                      .orElse(updateRevision);
              StatefulSetPlan plan =
                  StatefulSetPlan.of(set, pods.of(set), name(updateRevision), client.now());
              List<StatefulReplica> replicas =
                  plan.create().stream().map(ordinal -> new StatefulReplica(set, ordinal)).toList();
              Future<Void> done =
                  ControllerClient.each(replicas, this::createClaims)
                      .compose(
                          claimed ->
                              podControl.create(
                                  set.getMetadata(),
                                  replicas.stream()
                                      .map(
                                          replica ->
                                              replica.pod(
                                                  replica.ordinal() < StatefulSetPlan.partition(set)
                                                      ? currentRevision
                                                      : updateRevision))
                                      .toList()))
                      .compose(
                          created ->
                              ControllerClient.each(plan.delete(), pod -> handOverClaims(set, pod)))
                      .compose(handed -> podControl.delete(set.getMetadata(), plan.delete()));
              return done.transform(
                      result ->
                          client.status(
                              Kinds.STATEFUL_SET,
                              set,
                              set.toBuilder()
                                  .setStatus(
                                      status(set, name(currentRevision), name(updateRevision)))
                                  .build()))
                  .compose(written -> done)
                  .compose(
                      succeeded ->
                          revisions.trim(
                              set,
                              set.getSpec().getRevisionHistoryLimit(),
                              revision ->
                                  revision.equals(currentRevision)
                                      || pods.of(set).stream()
                                          .anyMatch(
                                              pod ->
                                                  StatefulSetPlan.revision(pod)
                                                      .equals(name(revision)))));
            });
  }

  private Future<Void> createClaims(StatefulReplica replica) {
    return ControllerClient.each(
        replica.claims().stream()
            .filter(claim -> claims.get(ObjectMetas.key(claim)) == null)
            .toList(),
        claim -> client.create(Kinds.PERSISTENT_VOLUME_CLAIM, claim));
  }

  /**
   * Under {@code whenScaled: Delete}, a pod that is scaled away becomes its claims' owner, so that
   * they go when it has gone.
   */
  private Future<Void> handOverClaims(StatefulSet set, Pod pod) {
    int ordinal = StatefulSetPlan.ordinal(set, pod);
    if (StatefulSetPlan.wanted(set, ordinal)
        || !set.getSpec()
            .getPersistentVolumeClaimRetentionPolicy()
            .getWhenScaled()
            .equals("Delete")) {
      return Future.succeededFuture();
    }
    return ControllerClient.each(
        new StatefulReplica(set, ordinal)
            .claims().stream()
                .map(claim -> claims.get(ObjectMetas.key(claim)))
                .filter(Objects::nonNull)
                .toList(),
        claim ->
            client.patchOwnersAndFinalizers(
                Kinds.PERSISTENT_VOLUME_CLAIM,
                ObjectMetas.withoutOwners(
                        claim.getMetadata(),
                        ImmutableSet.of(set.getMetadata().getUid(), pod.getMetadata().getUid()))
                    .toBuilder()
                    .addOwnerReferences(
                        ControllerRefManager.controlledBy(Kinds.POD, pod.getMetadata()))
                    .build()));
  }

  private StatefulSetStatus status(StatefulSet set, String currentRevision, String updateRevision) {
    Collection<Pod> all = pods.of(set);
    ReplicaCounts counts = ReplicaCounts.of(all, set.getSpec().getMinReadySeconds(), client.now());
    counts.nextAvailable().ifPresent(time -> queue.addAt(ObjectMetas.key(set), time));
    Multiset<String> byRevision =
        LinkedHashMultiset.create(
            all.stream()
                .filter(pod -> !Pods.terminating(pod))
                .map(StatefulSetPlan::revision)
                .toList());
    int wanted = set.getSpec().getReplicas();
    boolean rolled =
        !set.getSpec().getUpdateStrategy().getType().equals("OnDelete")
            && byRevision.count(updateRevision) == wanted
            && counts.ready() == wanted
            && all.size() == wanted;
    String current = rolled ? updateRevision : currentRevision;
    return set.getStatus().toBuilder()
        .setObservedGeneration(set.getMetadata().getGeneration())
        .setReplicas(all.size())
        .setReadyReplicas(counts.ready())
        .setAvailableReplicas(counts.available())
        .setCurrentRevision(current)
        .setCurrentReplicas(byRevision.count(current))
        .setUpdateRevision(updateRevision)
        .setUpdatedReplicas(byRevision.count(updateRevision))
        .setCollisionCount(0)
        .build();
  }

  private static String name(ControllerRevision revision) {
    return revision.getMetadata().getName();
  }
}
