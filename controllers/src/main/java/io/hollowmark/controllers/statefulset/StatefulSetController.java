package io.hollowmark.controllers.statefulset;

import com.google.common.collect.ImmutableSet;
import io.hollowmark.client.informer.Informer;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.controllers.ownership.ControllerHistory;
import io.hollowmark.controllers.ownership.ControllerRefManager;
import io.hollowmark.controllers.ownership.OwnedPods;
import io.hollowmark.controllers.ownership.PodControl;
import io.hollowmark.controllers.ownership.ReplicaCounts;
import io.hollowmark.controllers.queue.ControllerClient;
import io.hollowmark.controllers.queue.QueueOptions;
import io.hollowmark.controllers.queue.Reconciler;
import io.hollowmark.controllers.queue.WorkQueue;
import io.hollowmark.controllers.queue.WorkQueues;
import io.hollowmark.k8s.apps.v1.ControllerRevision;
import io.hollowmark.k8s.apps.v1.StatefulSet;
import io.hollowmark.k8s.apps.v1.StatefulSetStatus;
import io.hollowmark.k8s.core.v1.PersistentVolumeClaim;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.select.Selector;
import io.hollowmark.runtime.loop.Future;
import java.time.Duration;
import java.util.Objects;
import java.util.function.Function;

/** Carries out ordinal plans, and reports which revision the pods have. */
public final class StatefulSetController implements Reconciler<StatefulSet> {
  private static final QueueOptions QUEUE = QueueOptions.of("statefulset", 5);
  private final ControllerClient client;
  private final PodControl podControl;
  private final ControllerRefManager<StatefulSet, Pod> pods;
  private final ControllerHistory<StatefulSet> revisions;
  private final Informer<PersistentVolumeClaim> claims;
  private final OwnedPods<OrdinalPods> ordinalPods;
  private final WorkQueue queue;

  public StatefulSetController(
      InformerFactory informers, WorkQueues queues, ControllerClient client) {
    this.client = client;
    ordinalPods = new OwnedPods<>(Kinds.STATEFUL_SET, informers.of(Kinds.POD), OrdinalPods::new);
    Function<StatefulSet, Selector> selector = set -> Selector.of(set.getSpec().getSelector());
    pods =
        new ControllerRefManager<>(Kinds.STATEFUL_SET, Kinds.POD, selector, informers, client)
            .adoptingOnly((set, pod) -> OrdinalPods.ordinal(set.getMetadata().getName(), pod) >= 0);
    revisions =
        new ControllerHistory<>(
            Kinds.STATEFUL_SET, selector, "controller.kubernetes.io/hash", informers, client);
    claims = informers.of(Kinds.PERSISTENT_VOLUME_CLAIM);
    queue = queues.forEach(QUEUE, informers.of(Kinds.STATEFUL_SET), this);
    podControl = new PodControl(Kinds.STATEFUL_SET, client, queue);
    pods.onChange(queue::add);
  }

  @Override
  public Future<?> reconcile(StatefulSet set) {
    if (set.getMetadata().hasDeletionTimestamp()) {
      return Future.succeededFuture();
    }
    return pods.claim(set)
        .compose(claimed -> revisions.current(set, set.getSpec().getTemplate()))
        .compose(updateRevision -> reconcile(set, updateRevision));
  }

  private Future<Void> reconcile(StatefulSet set, ControllerRevision updateRevision) {
    ObjectMeta owner = set.getMetadata();
    ControllerRevision currentRevision =
        revisions.of(set).stream()
            .filter(each -> name(each).equals(set.getStatus().getCurrentRevision()))
            .findFirst()
            .orElse(updateRevision);
    StatefulSetPlan plan =
        StatefulSetPlan.of(set, ordinalPods.of(owner), name(updateRevision), client.now());
    Future<Void> done =
        PodControl.slowStart(
                plan.create(),
                ordinal ->
                    createReplica(
                        new StatefulReplica(set, ordinal),
                        ordinal < StatefulSetPlan.partition(set)
                            ? currentRevision
                            : updateRevision))
            .compose(
                created ->
                    PodControl.slowStart(
                        plan.delete(),
                        pod ->
                            handOverClaims(set, pod)
                                .compose(handed -> podControl.delete(owner, pod).mapEmpty())));
    return done.transform(
            result -> {
              StatefulSetStatus status = status(set, name(currentRevision), name(updateRevision));
              return client.statusWithRetry(
                  Kinds.STATEFUL_SET, set, latest -> latest.toBuilder().setStatus(status).build());
            })
        .compose(written -> done)
        .compose(
            succeeded ->
                revisions.trim(
                    set,
                    set.getSpec().getRevisionHistoryLimit(),
                    revision ->
                        revision.equals(currentRevision)
                            || ordinalPods.of(owner).uses(name(revision))));
  }

  private Future<?> createReplica(StatefulReplica replica, ControllerRevision revision) {
    return createClaims(replica)
        .compose(
            claimed ->
                podControl
                    .create(
                        replica.set().getMetadata(),
                        replica.pod(name(revision), revisions.template(revision)))
                    .mapEmpty());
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
    int ordinal = OrdinalPods.ordinal(set.getMetadata().getName(), pod);
    if (StatefulSetPlan.wanted(set).contains(ordinal)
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
    OrdinalPods all = ordinalPods.of(set.getMetadata());
    ReplicaCounts counts = all.counts();
    int wanted = set.getSpec().getReplicas();
    int minReady = set.getSpec().getMinReadySeconds();
    int available = counts.available(minReady, client.now());
    // Upstream looks again a whole minReadySeconds later, and not when the next pod becomes
    // available.
    if (minReady > 0 && (available != wanted || available != counts.ready())) {
      queue.addAfter(ObjectMetas.key(set), Duration.ofSeconds(minReady));
    }
    boolean rolled =
        !set.getSpec().getUpdateStrategy().getType().equals("OnDelete")
            && all.count(updateRevision) == wanted
            && counts.ready() == wanted
            && counts.replicas() == wanted;
    String current = rolled ? updateRevision : currentRevision;
    return set.getStatus().toBuilder()
        .setObservedGeneration(set.getMetadata().getGeneration())
        .setReplicas(counts.replicas())
        .setReadyReplicas(counts.ready())
        .setAvailableReplicas(available)
        .setCurrentRevision(current)
        .setCurrentReplicas(all.count(current))
        .setUpdateRevision(updateRevision)
        .setUpdatedReplicas(all.count(updateRevision))
        .setCollisionCount(0)
        .build();
  }

  private static String name(ControllerRevision revision) {
    return revision.getMetadata().getName();
  }
}
