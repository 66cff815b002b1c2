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
import io.hollowmark.scheduler.dispatch.Outbox.Setback;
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
final class StatusWriter {
  private static final String TYPE = "PodScheduled";
  private static final int MOST_WRITES = 64;
  private static final Backoff BACKOFF =
      new Backoff(Duration.ofMillis(100), Duration.ofSeconds(30), 0);

  private static final class Wish {
    PodView pod;
    Setback setback;

    /**
     * A version that the server has moved on from: nothing can be written until the watch shows a
     * later one.
     */
    String spentVersion = "";

    boolean busy;
    int failures;

    Wish(PodView pod, Setback setback) {
      this.pod = pod;
      this.setback = setback;
    }
  }

  private final ApiClient client;
  private final Map<String, Wish> wishes = new LinkedHashMap<>();
  private final Set<Wish> due = new LinkedHashSet<>();
  private int writes;

  StatusWriter(ApiClient client) {
    this.client = client;
  }

  /** Call it again whenever the pod changes. */
  void want(PodView pod, Setback setback) {
    Wish wish = wishes.computeIfAbsent(pod.uid(), uid -> new Wish(pod, setback));
    wish.pod = pod;
    wish.setback = setback;
    consider(wish);
  }

  void forget(String uid) {
    due.remove(wishes.remove(uid));
  }

  private void consider(Wish wish) {
    if (!wish.busy && wish.equals(wishes.get(wish.pod.uid()))) {
      due.add(wish);
    }
    writeDue();
  }

  private void writeDue() {
    while (writes < MOST_WRITES && !due.isEmpty()) {
      Wish wish = due.iterator().next();
      due.remove(wish);
      Pod pod = wish.pod.pod();
      if (!pod.getMetadata().getResourceVersion().equals(wish.spentVersion)) {
        ObjectNode patch =
            StrategicDiff.between(
                pod,
                pod.toBuilder().setStatus(wanted(pod, wish.setback, client.loop().now())).build());
        if (!patch.isEmpty()) {
          write(wish, pod.getMetadata(), patch);
        }
      }
    }
  }

  private void write(Wish wish, ObjectMeta pod, ObjectNode patch) {
    patch.withObjectProperty("metadata").put("resourceVersion", pod.getResourceVersion());
    wish.busy = true;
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
                wish.spentVersion = pod.getResourceVersion();
                wish.failures = 0;
              }
              client
                  .loop()
                  .after(
                      result.succeeded() ? Duration.ZERO : BACKOFF.delay(wish.failures++),
                      () -> {
                        wish.busy = false;
                        consider(wish);
                      });
              writeDue();
            });
  }

  private static PodStatus wanted(Pod pod, Setback setback, Instant now) {
    PodStatus.Builder status = pod.getStatus().toBuilder();
    if (!status.getNominatedNodeName().equals(setback.nominatedNode())) {
      status.setNominatedNodeName(setback.nominatedNode());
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
    if (!condition.getReason().equals(setback.reason())
        || !condition.getMessage().equals(setback.message())) {
      condition
          .setReason(setback.reason())
          .setMessage(setback.message())
          .setObservedGeneration(pod.getMetadata().getGeneration());
    }
    return (index < 0 ? status.addConditions(condition) : status.setConditions(index, condition))
        .build();
  }
}
