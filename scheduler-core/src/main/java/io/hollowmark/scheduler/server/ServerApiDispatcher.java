package io.hollowmark.scheduler.server;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.Message;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.ApiException;
import io.hollowmark.client.Call;
import io.hollowmark.client.RateLimit;
import io.hollowmark.client.Retries;
import io.hollowmark.client.Transport;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.patch.PatchType;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.runtime.Telemetry;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Loop;
import io.hollowmark.scheduler.dispatch.ApiDispatcher;
import io.hollowmark.scheduler.dispatch.ApiDispatcher.SchedulingFailure;
import io.hollowmark.scheduler.plugin.PodView;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.Map;

/** Sends the scheduler's writes as kube-scheduler does. Confined to its client's loop. */
public final class ServerApiDispatcher implements ApiDispatcher {
  private final DrainingTransport draining;
  private final ApiClient client;
  private final Binder binder;
  private final PodConditionUpdater statuses;
  private final EventBroadcaster events;
  private final Map<String, Counter> attempts = new LinkedHashMap<>();
  private final MeterRegistry metrics;

  /** As upstream, Events get an allowance of their own, so that they never hold up a binding. */
  public ServerApiDispatcher(Transport transport, Loop loop, RateLimit rate, Telemetry telemetry) {
    MeterRegistry metrics = telemetry.meters();
    draining = new DrainingTransport(transport);
    ApiClient unlimited = new ApiClient(draining, loop);
    client = unlimited.limitedTo(rate, "scheduler", telemetry);
    binder = new Binder(client);
    statuses = new PodConditionUpdater(client);
    events = new EventBroadcaster(unlimited.limitedTo(rate));
    this.metrics = metrics;
  }

  @Override
  public Future<Void> bind(PodView pod, String node) {
    return binder.bind(identity(pod), node);
  }

  @Override
  public Future<Void> preempt(String profile, PodView victim, PodView preemptor, String node) {
    ObjectMeta target = identity(victim);
    ObjectNode patch = Json.object();
    patch.putObject("metadata").put("uid", victim.uid());
    patch
        .putObject("status")
        .putArray("conditions")
        .addObject()
        .put("type", "DisruptionTarget")
        .put("status", "True")
        .put("reason", "PreemptionByScheduler")
        .put("message", profile + ": preempting to accommodate a higher priority pod")
        .put("lastTransitionTime", client.loop().now().truncatedTo(ChronoUnit.SECONDS).toString());
    return Retries.patiently(
            client.loop(),
            () ->
                client.send(
                    Call.to(Call.Verb.PATCH, Kinds.POD, target)
                        .subresource("status")
                        .body(PatchType.STRATEGIC, patch)))
        .compose(marked -> Retries.patiently(client.loop(), () -> client.delete(Kinds.POD, target)))
        .onSuccess(
            deleted -> events.preempted(profile, target, preemptor.pod().getMetadata(), node))
        .recover(ApiException.ignoring(404));
  }

  @Override
  public <T extends Message> Future<Void> update(Kind<T> kind, T object) {
    return client.update(kind, object).mapEmpty();
  }

  @Override
  public void scheduled(String profile, PodView pod, String node) {
    count(profile, "scheduled");
    events.scheduled(profile, pod.pod().getMetadata(), node);
  }

  @Override
  public void failed(String profile, PodView pod, SchedulingFailure lastFailure) {
    count(
        profile, lastFailure.reason().equals(SchedulingFailure.ERROR) ? "error" : "unschedulable");
    events.failed(profile, pod.pod().getMetadata(), lastFailure.message());
    statuses.want(pod, lastFailure);
  }

  @Override
  public void updateCondition(PodView pod, SchedulingFailure lastFailure) {
    statuses.want(pod, lastFailure);
  }

  @Override
  public void forget(PodView pod) {
    statuses.forget(pod.uid());
    events.endSeries(pod.uid());
  }

  /** Drops what is not yet sent. Succeeds once all that was sent has been answered. */
  @CanIgnoreReturnValue
  public Future<Void> stop() {
    events.drain();
    return draining.drain();
  }

  private void count(String profile, String result) {
    attempts
        .computeIfAbsent(
            result + profile,
            unused ->
                metrics.counter(
                    "scheduler.schedule.attempts", "profile", profile, "result", result))
        .increment();
  }

  private static ObjectMeta identity(PodView pod) {
    return ObjectMeta.newBuilder()
        .setNamespace(pod.namespace())
        .setName(pod.name())
        .setUid(pod.uid())
        .build();
  }
}
