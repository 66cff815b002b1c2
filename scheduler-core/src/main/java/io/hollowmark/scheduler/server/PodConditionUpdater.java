package io.hollowmark.scheduler.server;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Iterables;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.Call;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodCondition;
import io.hollowmark.k8s.core.v1.PodStatus;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.patch.PatchType;
import io.hollowmark.kube.patch.StrategicDiff;
import io.hollowmark.kube.time.Times;
import io.hollowmark.runtime.Backoff;
import io.hollowmark.scheduler.dispatch.ApiDispatcher.SchedulingFailure;
import io.hollowmark.scheduler.plugin.PodView;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;

/**
 * Keeps the {@code PodScheduled} condition and the nominated node of waiting pods as they should
 * be, however many writes fail. Each patch names the version that it was made for, so a late one
 * cannot mark a pod that has been bound since.
 */
final class PodConditionUpdater {
  private static final String TYPE = "PodScheduled";
  private static final int MAX_WRITES = 64;
  private static final Backoff BACKOFF =
      new Backoff(Duration.ofMillis(100), Duration.ofSeconds(30), 0);

  private static final class Update {
    PodView pod;
    SchedulingFailure lastFailure;

    /**
     * A version that the server has moved on from: nothing can be written until the watch shows a
     * later one.
     */
    String spentVersion = "";

    boolean busy;
    int failures;

    Update(PodView pod, SchedulingFailure lastFailure) {
      this.pod = pod;
      this.lastFailure = lastFailure;
    }
  }

  private final ApiClient client;
  private final Map<String, Update> updates = new LinkedHashMap<>();
  private final Set<Update> due = new LinkedHashSet<>();
  private int writes;

  PodConditionUpdater(ApiClient client) {
    this.client = client;
  }

  /** Call it again whenever the pod changes. */
  void want(PodView pod, SchedulingFailure lastFailure) {
    Update update = updates.computeIfAbsent(pod.uid(), uid -> new Update(pod, lastFailure));
    update.pod = pod;
    update.lastFailure = lastFailure;
    consider(update);
  }

  void forget(String uid) {
    due.remove(updates.remove(uid));
  }

  private void consider(Update update) {
    if (!update.busy && update.equals(updates.get(update.pod.uid()))) {
      due.add(update);
    }
    writeDue();
  }

  private void writeDue() {
    while (writes < MAX_WRITES && !due.isEmpty()) {
      Update update = due.iterator().next();
      due.remove(update);
      Pod pod = update.pod.pod();
      if (!pod.getMetadata().getResourceVersion().equals(update.spentVersion)) {
        ObjectNode patch =
            StrategicDiff.between(
                pod,
                pod.toBuilder()
                    .setStatus(wanted(pod, update.lastFailure, client.loop().now()))
                    .build());
        if (!patch.isEmpty()) {
          write(update, pod.getMetadata(), patch);
        }
      }
    }
  }

  private void write(Update update, ObjectMeta pod, ObjectNode patch) {
    patch.withObjectProperty("metadata").put("resourceVersion", pod.getResourceVersion());
    update.busy = true;
    writes++;
    client
        .send(
            Call.to(Call.Verb.PATCH, Kinds.POD, pod)
                .subresource("status")
                .body(PatchType.STRATEGIC, patch))
        .onComplete(
            result -> {
              writes--;
              if (result.succeeded()) {
                update.spentVersion = pod.getResourceVersion();
                update.failures = 0;
              }
              client
                  .loop()
                  .after(
                      result.succeeded() ? Duration.ZERO : BACKOFF.delay(update.failures++),
                      () -> {
                        update.busy = false;
                        consider(update);
                      });
              writeDue();
            });
  }

  private static PodStatus wanted(Pod pod, SchedulingFailure lastFailure, Instant now) {
    PodStatus.Builder status = pod.getStatus().toBuilder();
    if (!status.getNominatedNodeName().equals(lastFailure.nominatedNode())) {
      status.setNominatedNodeName(lastFailure.nominatedNode());
    }
    int index =
        Iterables.indexOf(
            status.getConditionsList(), condition -> condition.getType().equals(TYPE));
    PodCondition.Builder condition =
        index < 0
            ? PodCondition.newBuilder().setType(TYPE)
            : status.getConditions(index).toBuilder();
    if (!condition.getStatus().equals("False")) {
      condition.setStatus("False").setLastTransitionTime(Times.of(now));
    }
    if (!condition.getReason().equals(lastFailure.reason())
        || !condition.getMessage().equals(lastFailure.message())) {
      condition
          .setReason(lastFailure.reason())
          .setMessage(lastFailure.message())
          .setObservedGeneration(pod.getMetadata().getGeneration());
    }
    return (index < 0 ? status.addConditions(condition) : status.setConditions(index, condition))
        .build();
  }
}
