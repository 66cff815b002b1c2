package io.hollowmark.controllers.replicas;

import com.google.protobuf.Message;
import io.hollowmark.client.informer.Informer;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.controllers.ownership.ControllerRefManager;
import io.hollowmark.controllers.ownership.PodControl;
import io.hollowmark.controllers.ownership.ReplicaCounts;
import io.hollowmark.controllers.queue.ControllerClient;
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
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.select.Selector;
import io.hollowmark.kube.wire.FieldPath;
import io.hollowmark.kube.wire.FromJson;
import io.hollowmark.kube.wire.ToJson;
import io.hollowmark.runtime.Future;
import java.util.Collections;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;

/**
 * Carries out replica plans. A ReplicationController is planned as the ReplicaSet that it amounts
 * to.
 */
public final class ReplicaSetController<T extends Message> {
  private final Kind<T> kind;
  private final Function<T, ReplicaSet> view;
  private final BiFunction<T, ReplicaSetStatus, T> withStatus;
  private final ControllerClient client;
  private final PodControl podControl;
  private final ControllerRefManager<T, Pod> pods;
  private final Informer.Index<T> byController;
  private final WorkQueue queue;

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
    podControl = new PodControl(kind, client);
    pods =
        new ControllerRefManager<>(
            kind,
            Kinds.POD,
            owner -> Selector.of(view.apply(owner).getSpec().getSelector()),
            informers,
            client);
    byController = informers.of(kind).index(ControllerRefManager.controllerUid());
    queue = queues.forEach(kind.plural(), informers.of(kind), this::reconcile);
    pods.enqueueOwners(queue);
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

  private Future<?> reconcile(T owner) {
    ReplicaSet set = view.apply(owner);
    return pods.claim(owner)
        .compose(
            claimed -> {
              ReplicaSetPlan plan =
                  ReplicaSetPlan.of(
                      set,
                      pods.of(owner),
                      () ->
                          byController
                              .get(ControllerRefManager.controllerUid().apply(owner))
                              .stream()
                              .flatMap(sibling -> pods.of(sibling).stream())
                              .toList());
              Future<Void> done =
                  plan.create() == 0
                      ? podControl.delete(set.getMetadata(), plan.delete())
                      : podControl.create(
                          set.getMetadata(),
                          Collections.nCopies(
                              plan.create(),
                              PodControl.from(kind, set.getMetadata(), set.getSpec().getTemplate())
                                  .build()));
              return done.transform(
                      result -> {
                        List<Pod> active =
                            pods.of(owner).stream().filter(ReplicaCounts::active).toList();
                        ReplicaCounts counts =
                            ReplicaCounts.of(
                                active, set.getSpec().getMinReadySeconds(), client.now());
                        counts
                            .nextAvailable()
                            .ifPresent(time -> queue.addAt(ObjectMetas.key(owner), time));
                        return client.status(
                            kind,
                            owner,
                            withStatus.apply(
                                owner,
                                plan.status(
                                    set,
                                    active,
                                    counts,
                                    result.failed() ? result.cause() : null,
                                    client.now())));
                      })
                  .compose(written -> done);
            });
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
