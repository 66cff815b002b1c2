package io.hollowmark.controllers.statefulset;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.LinkedHashMultiset;
import com.google.common.collect.Multiset;
import io.hollowmark.client.informer.Informer;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.controllers.ownership.Dependents;
import io.hollowmark.controllers.ownership.PodTally;
import io.hollowmark.controllers.ownership.PodWriter;
import io.hollowmark.controllers.ownership.Revisions;
import io.hollowmark.controllers.queue.WorkQueue;
import io.hollowmark.controllers.queue.WorkQueues;
import io.hollowmark.controllers.queue.Writer;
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
  private final Writer writer;
  private final PodWriter podWriter;
  private final Dependents<StatefulSet, Pod> pods;
  private final Revisions<StatefulSet> revisions;
  private final Informer<PersistentVolumeClaim> claims;
  private final WorkQueue queue;

  public StatefulSetController(InformerFactory caches, WorkQueues queues, Writer writer) {
    this.writer = writer;
    podWriter = new PodWriter(Kinds.STATEFUL_SET, writer);
    Function<StatefulSet, Selector> selector = set -> Selector.of(set.getSpec().getSelector());
    pods =
        new Dependents<>(Kinds.STATEFUL_SET, Kinds.POD, selector, caches, writer)
            .adoptingOnly((set, pod) -> OrdinalPlan.ordinal(set, pod) >= 0);
    revisions =
        new Revisions<>(
            Kinds.STATEFUL_SET, selector, "controller.kubernetes.io/hash", caches, writer);
    claims = caches.of(Kinds.PERSISTENT_VOLUME_CLAIM);
    queue = queues.forEach("statefulset", caches.of(Kinds.STATEFUL_SET), this::pass);
    pods.wake(queue);
  }

  private Future<?> pass(StatefulSet set) {
    if (set.getMetadata().hasDeletionTimestamp()) {
      return Future.succeededFuture();
    }
    return pods.claim(set)
        .compose(claimed -> revisions.current(set, set.getSpec().getTemplate()))
        .compose(
            newest -> {
              ControllerRevision settled =
                  revisions.of(set).stream()
                      .filter(each -> name(each).equals(set.getStatus().getCurrentRevision()))
                      .findFirst()
                      .orElse(newest);
              OrdinalPlan plan = OrdinalPlan.of(set, pods.of(set), name(newest), writer.now());
              List<Member> members =
                  plan.create().stream().map(ordinal -> new Member(set, ordinal)).toList();
              Future<Void> done =
                  Writer.each(members, this::createClaims)
                      .compose(
                          claimed ->
                              podWriter.create(
                                  set.getMetadata(),
                                  members.stream()
                                      .map(
                                          member ->
                                              member.pod(
                                                  member.ordinal() < OrdinalPlan.partition(set)
                                                      ? settled
                                                      : newest))
                                      .toList()))
                      .compose(
                          created -> Writer.each(plan.delete(), pod -> handOverClaims(set, pod)))
                      .compose(handed -> podWriter.delete(set.getMetadata(), plan.delete()));
              return done.transform(
                      result ->
                          writer.status(
                              Kinds.STATEFUL_SET,
                              set,
                              set.toBuilder()
                                  .setStatus(status(set, name(settled), name(newest)))
                                  .build()))
                  .compose(written -> done)
                  .compose(
                      succeeded ->
                          revisions.trim(
                              set,
                              set.getSpec().getRevisionHistoryLimit(),
                              revision ->
                                  revision.equals(settled)
                                      || pods.of(set).stream()
                                          .anyMatch(
                                              pod ->
                                                  OrdinalPlan.revision(pod)
                                                      .equals(name(revision)))));
            });
  }

  private Future<Void> createClaims(Member member) {
    return Writer.each(
        member.claims().stream()
            .filter(claim -> claims.get(ObjectMetas.key(claim)) == null)
            .toList(),
        claim -> writer.create(Kinds.PERSISTENT_VOLUME_CLAIM, claim));
  }

  /**
   * Under {@code whenScaled: Delete}, a pod that is scaled away becomes its claims' owner, so that
   * they go when it has gone.
   */
  private Future<Void> handOverClaims(StatefulSet set, Pod pod) {
    int ordinal = OrdinalPlan.ordinal(set, pod);
    if (OrdinalPlan.wanted(set, ordinal)
        || !set.getSpec()
            .getPersistentVolumeClaimRetentionPolicy()
            .getWhenScaled()
            .equals("Delete")) {
      return Future.succeededFuture();
    }
    return Writer.each(
        new Member(set, ordinal)
            .claims().stream()
                .map(claim -> claims.get(ObjectMetas.key(claim)))
                .filter(Objects::nonNull)
                .toList(),
        claim ->
            writer.relink(
                Kinds.PERSISTENT_VOLUME_CLAIM,
                ObjectMetas.withoutOwners(
                        claim.getMetadata(),
                        ImmutableSet.of(set.getMetadata().getUid(), pod.getMetadata().getUid()))
                    .toBuilder()
                    .addOwnerReferences(Dependents.controlledBy(Kinds.POD, pod.getMetadata()))
                    .build()));
  }

  private StatefulSetStatus status(StatefulSet set, String settled, String newest) {
    Collection<Pod> all = pods.of(set);
    PodTally tally = PodTally.of(all, set.getSpec().getMinReadySeconds(), writer.now());
    tally.nextAvailable().ifPresent(time -> queue.addAt(ObjectMetas.key(set), time));
    Multiset<String> byRevision =
        LinkedHashMultiset.create(
            all.stream().filter(pod -> !Pods.terminating(pod)).map(OrdinalPlan::revision).toList());
    int wanted = set.getSpec().getReplicas();
    boolean rolled =
        !set.getSpec().getUpdateStrategy().getType().equals("OnDelete")
            && byRevision.count(newest) == wanted
            && tally.ready() == wanted
            && all.size() == wanted;
    String current = rolled ? newest : settled;
    return set.getStatus().toBuilder()
        .setObservedGeneration(set.getMetadata().getGeneration())
        .setReplicas(all.size())
        .setReadyReplicas(tally.ready())
        .setAvailableReplicas(tally.available())
        .setCurrentRevision(current)
        .setCurrentReplicas(byRevision.count(current))
        .setUpdateRevision(newest)
        .setUpdatedReplicas(byRevision.count(newest))
        .setCollisionCount(0)
        .build();
  }

  private static String name(ControllerRevision revision) {
    return revision.getMetadata().getName();
  }
}
