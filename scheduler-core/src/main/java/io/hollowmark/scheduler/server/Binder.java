package io.hollowmark.scheduler.server;

import io.hollowmark.client.ApiClient;
import io.hollowmark.client.ApiException;
import io.hollowmark.client.Call;
import io.hollowmark.client.Retries;
import io.hollowmark.k8s.core.v1.Binding;
import io.hollowmark.k8s.core.v1.ObjectReference;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.runtime.Backoff;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Promise;
import java.io.IOException;
import java.time.Duration;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * Posts Bindings, and finds out what became of those that fail. A lost answer may hide a binding
 * that was made, and freeing that pod's room would overcommit its node.
 */
final class Binder {
  private static final Backoff BACKOFF =
      new Backoff(Duration.ofMillis(50), Duration.ofSeconds(5), 0);

  private final ApiClient client;

  Binder(ApiClient client) {
    this.client = client;
  }

  /** Fails only once the pod is known not to be on that node. */
  Future<Void> bind(ObjectMeta pod, String node) {
    Binding binding =
        Binding.newBuilder()
            .setMetadata(pod)
            .setTarget(ObjectReference.newBuilder().setKind("Node").setName(node))
            .build();
    Call call =
        Call.to(Call.Verb.POST, Kinds.POD, pod).subresource("binding").body(Kinds.BINDING, binding);
    // A request that timed out may still be running, so looking at the pod would settle nothing.
    // A 500 may hide a write that etcd is late with, but may also be a webhook's last word.
    return repeat(
            () -> Retries.patiently(client.loop(), () -> client.send(call)),
            failure -> failure instanceof IOException || ApiException.code(failure) == 504)
        .<Void>mapEmpty()
        .recover(
            refusal ->
                isOn(pod, node)
                    .compose(
                        bound -> bound ? Future.succeededFuture() : Future.failedFuture(refusal)));
  }

  private Future<Boolean> isOn(ObjectMeta pod, String node) {
    return repeat(
            () -> client.get(Kinds.POD, pod.getNamespace(), pod.getName()), ApiException::temporary)
        .map(
            current ->
                current.getMetadata().getUid().equals(pod.getUid())
                    && current.getSpec().getNodeName().equals(node))
        .otherwise(false);
  }

  private <T> Future<T> repeat(Supplier<Future<T>> request, Predicate<Throwable> unsettled) {
    Promise<T> settled = Promise.promise();
    attempt(request, unsettled, 0, settled);
    return settled.future();
  }

  private <T> void attempt(
      Supplier<Future<T>> request,
      Predicate<Throwable> unsettled,
      int failures,
      Promise<T> settled) {

    request
        .get()
        .onComplete(
            settled::complete,
            failure -> {
              if (unsettled.test(failure)) {
                client
                    .loop()
                    .after(
                        BACKOFF.delay(failures),
                        () -> attempt(request, unsettled, failures + 1, settled));
              } else {
                settled.fail(failure);
              }
            });
  }
}
