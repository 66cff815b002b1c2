package io.hollowmark.controllers.replicas;

import io.hollowmark.controllers.ownership.DeletionOrder;
import io.hollowmark.controllers.ownership.ReplicaCounts;
import io.hollowmark.controllers.queue.Conditions;
import io.hollowmark.k8s.apps.v1.ReplicaSet;
import io.hollowmark.k8s.apps.v1.ReplicaSetStatus;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.select.Selector;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What a ReplicaSet needs next. */
record ReplicaSetPlan(int create, List<Pod> delete) {
  private static final int BURST = 500;

  /**
   * @param related gives the pods of the set and of its siblings, if any are to be deleted
   */
  static ReplicaSetPlan of(
      ReplicaSet set, Collection<Pod> pods, Supplier<Collection<Pod>> related) {
    List<Pod> active = pods.stream().filter(ReplicaCounts::active).toList();
    int missing =
        set.getMetadata().hasDeletionTimestamp() ? 0 : set.getSpec().getReplicas() - active.size();
    return missing >= 0
        ? new ReplicaSetPlan(Math.min(BURST, missing), List.of())
        : new ReplicaSetPlan(
            0, DeletionOrder.podsToDelete(active, Math.min(BURST, -missing), related.get()));
  }

  /**
   * @param failure why the plan could not be carried out, if so
   */
  ReplicaSetStatus status(
      ReplicaSet set,
      List<Pod> active,
      ReplicaCounts counts,
      @Nullable Throwable failure,
      Instant now) {
    Selector labelled = Selector.of(set.getSpec().getTemplate().getMetadata().getLabelsMap());
    ReplicaSetStatus.Builder status =
        set.getStatus().toBuilder()
            .setObservedGeneration(set.getMetadata().getGeneration())
            .setReplicas(active.size())
            .setReadyReplicas(counts.ready())
            .setAvailableReplicas(counts.available())
            .setFullyLabeledReplicas(
                (int)
                    active.stream()
                        .filter(pod -> labelled.matches(pod.getMetadata().getLabelsMap()))
                        .count());
    if (failure == null) {
      Conditions.remove(status, "ReplicaFailure");
    } else if (Conditions.indexOf(status, "ReplicaFailure") < 0) {
      Conditions.set(
          status,
          "ReplicaFailure",
          "True",
          create > 0 ? "FailedCreate" : "FailedDelete",
          String.valueOf(failure.getMessage()),
          now);
    }
    return status.build();
  }
}
