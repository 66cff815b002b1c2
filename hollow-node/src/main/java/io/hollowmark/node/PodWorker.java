package io.hollowmark.node;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.meta.v1.DeleteOptions;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.client.ApiClient;
import io.hollowmark.kube.client.Call;
import io.hollowmark.kube.client.Call.Verb;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.patch.PatchType;
import io.hollowmark.kube.patch.StrategicDiff;
import io.hollowmark.kube.time.Cancellable;
import io.hollowmark.kube.time.Times;
import io.vertx.core.Future;
import java.time.Duration;

/** Takes one pod from its arrival to its deletion, and reports each stage. */
final class PodWorker {
  private static final Duration START_DELAY = Duration.ofSeconds(1);
  private static final Duration STOP_DELAY = Duration.ofMillis(300);
  private static final Duration RETRY_DELAY = Duration.ofSeconds(10);

  private final ApiClient client;
  private final NodeAddresses addresses;
  private final ObjectMeta name;
  private String address;
  private PodStage stage;
  private Cancellable timer = Cancellable.NOTHING;
  private Future<Void> reports = Future.succeededFuture();
  private boolean stopping;
  private boolean ended;

  PodWorker(ApiClient client, NodeAddresses addresses, Pod pod) {
    this.client = client;
    this.addresses = addresses;
    this.name = pod.getMetadata();
    this.address = pod.getStatus().getPodIP();
    addresses.mark(address, true);
    stage =
        Pods.finished(pod)
            ? PodStage.STOPPED
            : address.isEmpty() ? PodStage.CREATING : PodStage.RUNNING;
    if (stage == PodStage.CREATING) {
      report();
      timer = client.loop().after(START_DELAY, this::start);
    }
  }

  void observe(Pod pod) {
    if (Pods.terminating(pod) && !stopping) {
      stopping = true;
      timer.cancel();
      timer =
          client
              .loop()
              .after(
                  STOP_DELAY,
                  () -> {
                    stage = PodStage.STOPPED;
                    report();
                  });
    }
  }

  void end() {
    ended = true;
    timer.cancel();
    addresses.mark(address, false);
  }

  private void start() {
    addresses
        .take()
        .ifPresentOrElse(
            free -> {
              address = free;
              stage = PodStage.RUNNING;
              report();
            },
            () -> timer = client.loop().after(RETRY_DELAY, this::start));
  }

  /** Reports go one at a time, each with the newest stage. */
  private void report() {
    reports =
        reports.transform(
            previous ->
                ended
                    ? Future.succeededFuture()
                    : client
                        .get(Kinds.POD, name.getNamespace(), name.getName())
                        .compose(this::patch)
                        .onFailure(failure -> client.loop().after(RETRY_DELAY, this::report)));
  }

  private Future<Void> patch(Pod current) {
    boolean delete = stopping && stage == PodStage.STOPPED;
    ObjectNode patch =
        StrategicDiff.between(
            current,
            current.toBuilder()
                .setStatus(
                    stage.status(current, addresses.node(), address, Times.of(client.loop().now())))
                .build());
    patch.putObject("metadata").put("uid", name.getUid());
    return client
        .send(
            Call.to(Verb.PATCH, Kinds.POD, name)
                .subresource("status")
                .body(PatchType.STRATEGIC, patch))
        .compose(
            patched ->
                delete
                    ? client.delete(
                        Kinds.POD, name, DeleteOptions.newBuilder().setGracePeriodSeconds(0))
                    : Future.succeededFuture());
  }
}
