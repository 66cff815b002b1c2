package io.hollowmark.controllers.replicas;

import com.google.common.primitives.Ints;
import io.hollowmark.controllers.ownership.ReplicaCounts;
import io.hollowmark.controllers.queue.Conditions;
import io.hollowmark.k8s.apps.v1.ReplicaSet;
import io.hollowmark.k8s.apps.v1.ReplicaSetStatus;
import io.hollowmark.kube.select.Selector;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What a ReplicaSet needs next.
 *
 * @param status counts the pods as they are before the plan is carried out, as upstream's does
 * @param requeueAt when the next Ready pod becomes available
 */
record ReplicaSetPlan(
    int create, int delete, ReplicaSetStatus status, Optional<Instant> requeueAt) {
  /** Upstream's limit on the pods that one reconcile creates or deletes. */
  private static final int BURST = 500;

  static ReplicaSetPlan of(ReplicaSet set, ActivePods pods, Instant now) {
    ReplicaCounts counts = pods.counts();
    int minReady = set.getSpec().getMinReadySeconds();
    int missing =
        set.getMetadata().hasDeletionTimestamp()
            ? 0
            : set.getSpec().getReplicas() - counts.replicas();
    return new ReplicaSetPlan(
        Ints.constrainToRange(missing, 0, BURST),
        Ints.constrainToRange(-missing, 0, BURST),
        set.getStatus().toBuilder()
            .setObservedGeneration(set.getMetadata().getGeneration())
            .setReplicas(counts.replicas())
            .setReadyReplicas(counts.ready())
            .setAvailableReplicas(counts.available(minReady, now))
            .setFullyLabeledReplicas(
                pods.matching(
                    Selector.of(set.getSpec().getTemplate().getMetadata().getLabelsMap())))
            .build(),
        counts.nextAvailable(minReady, now));
  }

  /**
   * @param failure why the plan could not be carried out, if so
   */
  ReplicaSetStatus statusAfter(@Nullable Throwable failure, Instant now) {
    ReplicaSetStatus.Builder out = status.toBuilder();
    if (failure == null) {
      Conditions.remove(out, "ReplicaFailure");
    } else if (Conditions.indexOf(out, "ReplicaFailure") < 0) {
      Conditions.set(
          out,
          "ReplicaFailure",
          "True",
          create > 0 ? "FailedCreate" : "FailedDelete",
          String.valueOf(failure.getMessage()),
          now);
    }
    return out.build();
  }
}
