package io.hollowmark.controllers.replicas;

import com.google.protobuf.Message;
import io.hollowmark.client.informer.Informer;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.controllers.ownership.Dependents;
import io.hollowmark.controllers.ownership.PodTally;
import io.hollowmark.controllers.ownership.PodWriter;
import io.hollowmark.controllers.queue.WorkQueue;
import io.hollowmark.controllers.queue.WorkQueues;
import io.hollowmark.controllers.queue.Writer;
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
public final class ReplicaController<T extends Message> {
  private final Kind<T> kind;
  private final Function<T, ReplicaSet> view;
  private final BiFunction<T, ReplicaSetStatus, T> withStatus;
  private final Writer writer;
  private final PodWriter podWriter;
  private final Dependents<T, Pod> pods;
  private final Informer.Index<T> byController;
  private final WorkQueue queue;

  private ReplicaController(
      Kind<T> kind,
      Function<T, ReplicaSet> view,
      BiFunction<T, ReplicaSetStatus, T> withStatus,
      InformerFactory caches,
      WorkQueues queues,
      Writer writer) {
    this.kind = kind;
    this.view = view;
    this.withStatus = withStatus;
    this.writer = writer;
    podWriter = new PodWriter(kind, writer);
    pods =
        new Dependents<>(
            kind,
            Kinds.POD,
            owner -> Selector.of(view.apply(owner).getSpec().getSelector()),
            caches,
            writer);
    byController = caches.of(kind).index(Dependents.controllerUid());
    queue = queues.forEach(kind.plural(), caches.of(kind), this::pass);
    pods.wake(queue);
  }

  public static void replicaSets(InformerFactory caches, WorkQueues queues, Writer writer) {
    new ReplicaController<>(
        Kinds.REPLICA_SET,
        set -> set,
        (set, status) -> set.toBuilder().setStatus(status).build(),
        caches,
        queues,
        writer);
  }

  public static void replicationControllers(
      InformerFactory caches, WorkQueues queues, Writer writer) {
    new ReplicaController<>(
        Kinds.REPLICATION_CONTROLLER,
        ReplicaController::asReplicaSet,
        (controller, status) ->
            controller.toBuilder()
                .setStatus(
                    (ReplicationControllerStatus)
                        convert(status, ReplicationControllerStatus.newBuilder()))
                .build(),
        caches,
        queues,
        writer);
  }

  private Future<?> pass(T owner) {
    ReplicaSet set = view.apply(owner);
    return pods.claim(owner)
        .compose(
            claimed -> {
              ReplicaPlan plan =
                  ReplicaPlan.of(
                      set,
                      pods.of(owner),
                      () ->
                          byController.get(Dependents.controllerUid().apply(owner)).stream()
                              .flatMap(sibling -> pods.of(sibling).stream())
                              .toList());
              Future<Void> done =
                  plan.create() == 0
                      ? podWriter.delete(set.getMetadata(), plan.delete())
                      : podWriter.create(
                          set.getMetadata(),
                          Collections.nCopies(
                              plan.create(),
                              PodWriter.from(kind, set.getMetadata(), set.getSpec().getTemplate())
                                  .build()));
              return done.transform(
                      result -> {
                        List<Pod> active =
                            pods.of(owner).stream().filter(PodTally::active).toList();
                        PodTally tally =
                            PodTally.of(active, set.getSpec().getMinReadySeconds(), writer.now());
                        tally
                            .nextAvailable()
                            .ifPresent(time -> queue.addAt(ObjectMetas.key(owner), time));
                        return writer.status(
                            kind,
                            owner,
                            withStatus.apply(
                                owner,
                                plan.status(
                                    set,
                                    active,
                                    tally,
                                    result.failed() ? result.cause() : null,
                                    writer.now())));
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
