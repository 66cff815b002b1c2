package io.hollowmark.controllers.replicas;

import static com.google.common.collect.ImmutableSet.toImmutableSet;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Sets;
import com.google.protobuf.Message;
import io.hollowmark.client.informer.Informer;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.controllers.ownership.ControllerRefManager;
import io.hollowmark.controllers.ownership.OwnedPods;
import io.hollowmark.controllers.ownership.PodControl;
import io.hollowmark.controllers.queue.ControllerClient;
import io.hollowmark.controllers.queue.InformerTransforms;
import io.hollowmark.controllers.queue.QueueOptions;
import io.hollowmark.controllers.queue.Reconciler;
import io.hollowmark.controllers.queue.WorkQueue;
import io.hollowmark.controllers.queue.WorkQueues;
import io.hollowmark.k8s.apps.v1.ReplicaSet;
import io.hollowmark.k8s.apps.v1.ReplicaSetSpec;
import io.hollowmark.k8s.apps.v1.ReplicaSetStatus;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.ReplicationController;
import io.hollowmark.k8s.core.v1.ReplicationControllerSpec;
import io.hollowmark.k8s.core.v1.ReplicationControllerStatus;
import io.hollowmark.k8s.meta.v1.LabelSelector;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.select.Selector;
import io.hollowmark.kube.wire.FieldPath;
import io.hollowmark.kube.wire.FromJson;
import io.hollowmark.kube.wire.ToJson;
import io.hollowmark.runtime.loop.Future;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Carries out replica plans. A ReplicationController is planned as the ReplicaSet that it amounts
 * to.
 */
public final class ReplicaSetController<T extends Message> implements Reconciler<T> {
  private static final int WORKERS = 5;

  private final Kind<T> kind;
  private final Function<T, ReplicaSet> view;
  private final BiFunction<T, ReplicaSetStatus, T> withStatus;
  private final ControllerClient client;
  private final PodControl podControl;
  private final ControllerRefManager<T, Pod> pods;
  private final Informer.Index<T> byController;
  private final WorkQueue queue;
  private final Informer<Pod> allPods;
  private final Informer.Index<Pod> podsByNode;
  private final OwnedPods<ActivePods> activePods;

  /** By the uid of each set that has begun to shrink. */
  private final Map<String, DeletionQueue> deletionQueues = new LinkedHashMap<>();

  private ReplicaSetController(
      Kind<T> kind,
      Function<T, ReplicaSet> view,
      BiFunction<T, ReplicaSetStatus, T> withStatus,
      InformerFactory informers,
      WorkQueues queues,
      ControllerClient client) {
    this.kind = kind;
    this.view = view;
    this.withStatus = withStatus;
    this.client = client;

    pods =
        new ControllerRefManager<>(
            kind,
            Kinds.POD,
            owner -> Selector.of(view.apply(owner).getSpec().getSelector()),
            informers,
            client);
    byController = informers.of(kind).index(ControllerRefManager.controllerUid());
    queue = queues.forEach(QueueOptions.of(kind.plural(), WORKERS), informers.of(kind), this);
    podControl = new PodControl(kind, client, queue);
    pods.onChange(queue::add);
    allPods = informers.of(Kinds.POD);
    podsByNode = allPods.index(InformerTransforms.POD_NODE);
    activePods = new OwnedPods<>(kind, allPods, name -> new ActivePods());
    allPods.listen(
        (before, after) -> {
          podChanged(before);
          podChanged(after);
        });
    informers
        .of(kind)
        .listen(
            (before, after) -> {
              if (before != null
                  && (after == null || !controllerUid(before).equals(controllerUid(after)))) {
                deletionQueues.remove(ObjectMetas.of(before).getUid());
              }
            });
  }

  public static void replicaSets(
      InformerFactory informers, WorkQueues queues, ControllerClient client) {
    new ReplicaSetController<>(
        Kinds.REPLICA_SET,
        set -> set,
        (set, status) -> set.toBuilder().setStatus(status).build(),
        informers,
        queues,
        client);
  }

  public static void replicationControllers(
      InformerFactory informers, WorkQueues queues, ControllerClient client) {
    new ReplicaSetController<>(
        Kinds.REPLICATION_CONTROLLER,
        ReplicaSetController::asReplicaSet,
        (controller, status) ->
            controller.toBuilder()
                .setStatus(
                    (ReplicationControllerStatus)
                        convert(status, ReplicationControllerStatus.newBuilder()))
                .build(),
        informers,
        queues,
        client);
  }

  @Override
  public Future<?> reconcile(T owner) {
    ReplicaSet set = view.apply(owner);
    return pods.claim(owner)
        .compose(
            claimed -> {
              ObjectMeta metadata = set.getMetadata();
              ReplicaSetPlan plan = ReplicaSetPlan.of(set, activePods.of(metadata), client.now());
              plan.requeueAt().ifPresent(time -> queue.addAt(ObjectMetas.key(owner), time));
              if (plan.status().getReplicas() == 0) {
                deletionQueues.remove(metadata.getUid());
              }
              Future<Void> done =
                  plan.create() > 0
                      ? podControl.create(
                          metadata,
                          Collections.nCopies(
                              plan.create(),
                              PodControl.from(kind, metadata, set.getSpec().getTemplate()).build()))
                      : podControl.delete(metadata, podsToDelete(owner, plan.delete()));
              return done.transform(
                      result -> {
                        ReplicaSetStatus status =
                            plan.statusAfter(result.failed() ? result.cause() : null, client.now());
                        return client.statusWithRetry(
                            kind, owner, latest -> withStatus.apply(latest, status));
                      })
                  .compose(written -> done);
            });
  }

  private List<Pod> podsToDelete(T owner, int count) {
    if (count == 0) {
      return List.of();
    }
    DeletionQueue order =
        deletionQueues.computeIfAbsent(
            ObjectMetas.of(owner).getUid(),
            uid -> {
              DeletionQueue fresh = new DeletionQueue(uid, allPods, podsByNode);
              pods.of(owner).forEach(fresh::changed);
              return fresh;
            });
    return order.first(count, siblingUids(owner));
  }

  private void podChanged(@Nullable Pod pod) {
    if (pod != null && !deletionQueues.isEmpty()) {
      pods.ownerOf(pod)
          .ifPresent(
              owner ->
                  Sets.union(siblingUids(owner), ImmutableSet.of(ObjectMetas.of(owner).getUid()))
                      .stream()
                      .map(deletionQueues::get)
                      .filter(Objects::nonNull)
                      .forEach(order -> order.changed(pod)));
    }
  }

  /** The sets of the same Deployment, this one included. None if it has no Deployment. */
  private Set<String> siblingUids(T owner) {
    return byController.get(controllerUid(owner)).stream()
        .map(sibling -> ObjectMetas.of(sibling).getUid())
        .collect(toImmutableSet());
  }

  private static String controllerUid(Message object) {
    return ControllerRefManager.controllerUid().apply(object);
  }

  private static ReplicaSet asReplicaSet(ReplicationController controller) {
    ReplicationControllerSpec spec = controller.getSpec();
    return ReplicaSet.newBuilder()
        .setMetadata(controller.getMetadata())
        .setStatus(
            (ReplicaSetStatus) convert(controller.getStatus(), ReplicaSetStatus.newBuilder()))
        .setSpec(
            ReplicaSetSpec.newBuilder()
                .setReplicas(spec.getReplicas())
                .setMinReadySeconds(spec.getMinReadySeconds())
                .setTemplate(spec.getTemplate())
                .setSelector(LabelSelector.newBuilder().putAllMatchLabels(spec.getSelectorMap())))
        .build();
  }

  /** The two kinds' statuses have the same fields. */
  private static Message convert(Message status, Message.Builder into) {
    return FromJson.LENIENT.read(into, ToJson.message(status), FieldPath.ROOT);
  }
}
