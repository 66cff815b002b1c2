package io.hollowmark.explain;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Comparators;
import com.google.protobuf.Message;
import io.hollowmark.explain.workload.RolloutStatus;
import io.hollowmark.k8s.batch.v1.Job;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.time.Times;
import io.hollowmark.kube.wire.ToJson;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The workload's controller has not looked at its present spec. */
final class ControllerIdle {
  private ControllerIdle() {}

  static Optional<Finding> find(Workload workload, IndexedSnapshot cluster) {
    Message object = workload.object();
    if (object == null || !cluster.overdue(editedAt(object))) {
      return Optional.empty();
    }
    return Stream.concat(Stream.of(object), cluster.replicaSets(workload.ref()).stream())
        .filter(
            each ->
                !RolloutStatus.of(each).orElseThrow().observed()
                    && cluster.overdue(editedAt(each))
                    && !mayBeJustEdited(each, cluster))
        .findFirst()
        .map(
            unseen ->
                new Finding(
                    "controller-idle",
                    workload.ref().toString(),
                    workload.rollout().wanted(),
                    List.of(),
                    evidence(unseen),
                    "Check that kube-controller-manager is running, holds its Lease, has this controller switched on and is not behind its rate limit."));
  }

  /** Without the time of the edit, controllers that are at work get the benefit of the doubt. */
  private static boolean mayBeJustEdited(Message object, IndexedSnapshot cluster) {
    ObjectMeta meta = ObjectMetas.of(object);
    return meta.getManagedFieldsCount() == 0
        && meta.getGeneration() > 1
        && cluster.controllersAtWork();
  }

  /** When its spec was last written or, if the snapshot does not say, when it was created. */
  static Instant editedAt(Message object) {
    return ObjectMetas.of(object).getManagedFieldsList().stream()
        .map(entry -> Times.instant(entry.getTime()))
        .reduce(IndexedSnapshot.createdAt(object), Comparators::max);
  }

  private static String evidence(Message object) {
    if (object instanceof Job) {
      return "The Job has no startTime and no condition: its controller has never handled it.";
    }
    JsonNode json = ToJson.message(object);
    return object.getDescriptorForType().getName()
        + " "
        + ObjectMetas.of(object).getName()
        + " has generation "
        + ObjectMetas.of(object).getGeneration()
        + " but observedGeneration "
        + json.at("/status/observedGeneration").asLong()
        + ", so its counts are about an older spec.";
  }
}
