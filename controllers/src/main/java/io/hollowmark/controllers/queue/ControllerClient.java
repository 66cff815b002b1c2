package io.hollowmark.controllers.queue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.protobuf.Message;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.ApiException;
import io.hollowmark.client.Call;
import io.hollowmark.client.Call.Verb;
import io.hollowmark.client.event.EventRecorder;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.meta.v1.DeleteOptions;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.patch.PatchType;
import io.hollowmark.kube.patch.StrategicDiff;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.kube.wire.SemanticEquality;
import io.hollowmark.kube.wire.ToJson;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Promise;
import java.time.Instant;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * One controller's requests and Events, which share its rate limit. A write through it succeeds
 * only once the informer shows it, so the next reconcile never plans on a state from before the
 * last.
 */
public final class ControllerClient {
  private final ApiClient api;
  private final InformerFactory informers;
  private final EventRecorder events;

  public ControllerClient(ApiClient api, InformerFactory informers, String component) {
    this.api = api;
    this.informers = informers;
    this.events = new EventRecorder(api, component, "");
  }

  /** Succeeds when all have; fails, once all have ended, if any has failed. */
  public static <T> Future<Void> each(Collection<T> items, Function<T, Future<?>> write) {
    return Future.join(List.copyOf(items).stream().<Future<?>>map(write).toList()).mapEmpty();
  }

  /** The same, one item after another. */
  public static <T> Future<Void> inTurn(Collection<T> items, Function<T, Future<?>> write) {
    Promise<Void> done = Promise.promise();
    next(List.copyOf(items).iterator(), write, null, done);
    return done.future();
  }

  private static <T> void next(
      Iterator<T> items,
      Function<T, Future<?>> write,
      @Nullable Throwable earlier,
      Promise<Void> done) {
    Throwable failure = earlier;
    while (items.hasNext()) {
      Future<Void> written =
          Future.succeededFuture(items.next()).compose(item -> write.apply(item).mapEmpty());
      if (!written.isComplete()) {
        Throwable soFar = failure;
        written.onComplete(
            result -> next(items, write, result.failed() ? result.cause() : soFar, done));
        return;
      }
      failure = written.failed() ? written.cause() : failure;
    }
    done.handle(failure == null ? Future.succeededFuture() : Future.failedFuture(failure));
  }

  public Instant now() {
    return api.loop().now();
  }

  /** For reads from the server, and for writes that need not wait for an informer. */
  public ApiClient api() {
    return api;
  }

  public <T extends Message> Future<T> create(Kind<T> kind, T object) {
    return seen(kind, api.create(kind, object));
  }

  public <T extends Message> Future<T> update(Kind<T> kind, T object) {
    return seen(kind, api.update(kind, object));
  }

  /** Writes the status, unless it is the one that the object has. */
  public <T extends Message> Future<T> status(Kind<T> kind, T object, T withNewStatus) {
    return SemanticEquality.deepEqual(object, withNewStatus)
        ? Future.succeededFuture(object)
        : seen(kind, api.updateStatus(kind, withNewStatus));
  }

  /** Writes the status. If the object has changed, it reads the object and tries once more. */
  public <T extends Message> Future<T> statusWithRetry(
      Kind<T> kind, T object, UnaryOperator<T> withStatus) {
    ObjectMeta metadata = ObjectMetas.of(object);
    return status(kind, object, withStatus.apply(object))
        .recover(
            failure ->
                ApiException.code(failure) != 409
                    ? Future.failedFuture(failure)
                    : api.get(kind, metadata.getNamespace(), metadata.getName())
                        .compose(
                            latest ->
                                ObjectMetas.of(latest).getUid().equals(metadata.getUid())
                                    ? seen(kind, api.updateStatus(kind, withStatus.apply(latest)))
                                    : Future.failedFuture(failure)));
  }

  /**
   * Sends only the difference, so it suits objects that the cache holds in part. It fails if the
   * object has changed.
   */
  public <T extends Message> Future<T> patch(Kind<T> kind, T before, T after) {
    return patch(kind, before, after, Call.to(Verb.PATCH, kind, ObjectMetas.of(before)), true);
  }

  /** Sends the difference in status, whatever else has changed. */
  public <T extends Message> Future<T> patchStatus(Kind<T> kind, T before, T after) {
    return patch(
        kind,
        before,
        after,
        Call.to(Verb.PATCH, kind, ObjectMetas.of(before)).subresource("status"),
        false);
  }

  public Future<Pod> setCondition(
      Pod pod, String type, String value, String reason, String message) {
    Pod.Builder changed = pod.toBuilder();
    Conditions.set(changed.getStatusBuilder(), type, value, reason, message, now());
    return patchStatus(Kinds.POD, pod, changed.build());
  }

  /** Replaces the owners and finalizers of an object of any kind. */
  public <T extends Message> Future<Void> patchOwnersAndFinalizers(
      Kind<T> kind, ObjectMeta changed) {
    ObjectNode patch = Json.object();
    JsonNode metadata = ToJson.message(changed);
    ObjectNode fields =
        patch.putObject("metadata").put("resourceVersion", changed.getResourceVersion());
    List.of("ownerReferences", "finalizers")
        .forEach(field -> fields.set(field, metadata.get(field)));
    return settled(kind, changed, api.patch(kind, changed, PatchType.MERGE, patch).mapEmpty());
  }

  public Future<Void> delete(Kind<?> kind, ObjectMeta object) {
    return delete(kind, object, DeleteOptions.newBuilder());
  }

  /** An object that is gone already counts as deleted. */
  public Future<Void> delete(Kind<?> kind, ObjectMeta object, DeleteOptions.Builder options) {
    Future<Void> deletion = api.delete(kind, object, options);
    return object.hasDeletionTimestamp()
        ? deletion.recover(ApiException.ignoring(404, 409))
        : settled(
            kind,
            object,
            deletion.recover(ApiException.ignoring(409)),
            ObjectMeta::hasDeletionTimestamp);
  }

  /** Removes one finalizer, whatever else has changed. It does not wait for the informer. */
  public Future<Void> removeFinalizer(Pod pod, String finalizer) {
    ObjectNode patch = Json.object();
    patch
        .putObject("metadata")
        .put("uid", pod.getMetadata().getUid())
        .putArray("$deleteFromPrimitiveList/finalizers")
        .add(finalizer);
    return api.send(
            Call.to(Verb.PATCH, Kinds.POD, pod.getMetadata()).body(PatchType.STRATEGIC, patch))
        .<Void>mapEmpty()
        .recover(ApiException.ignoring(404));
  }

  /** Succeeds once the informer has seen the write that the server answered with this object. */
  public <T extends Message> Future<Void> observed(Kind<T> kind, T written) {
    return informers.of(kind).reaching(ObjectMetas.of(written).getResourceVersion());
  }

  public Future<Void> observedDeletion(Kind<?> kind, ObjectMeta object) {
    return goneOr(kind, object, ObjectMeta::hasDeletionTimestamp);
  }

  public Future<Void> observedWithoutFinalizer(Pod pod, String finalizer) {
    return goneOr(
        Kinds.POD, pod.getMetadata(), now -> !now.getFinalizersList().contains(finalizer));
  }

  public void normal(Kind<?> kind, ObjectMeta about, String reason, String message) {
    events.record(EventRecorder.reference(kind, about), EventRecorder.NORMAL, reason, message);
  }

  public void warning(Kind<?> kind, ObjectMeta about, String reason, String message) {
    events.record(EventRecorder.reference(kind, about), EventRecorder.WARNING, reason, message);
  }

  private <T extends Message> Future<T> patch(
      Kind<T> kind, T before, T after, Call call, boolean locked) {
    ObjectNode patch = StrategicDiff.between(before, after);
    // The cache may hold only some of a list, and so cannot speak for its order.
    if (patch.get("status") instanceof ObjectNode status) {
      status.remove("$setElementOrder/conditions");
    }
    if (patch.isEmpty()) {
      return Future.succeededFuture(before);
    }
    patch
        .withObjectProperty("metadata")
        .put(
            locked ? "resourceVersion" : "uid",
            locked ? ObjectMetas.of(before).getResourceVersion() : ObjectMetas.of(before).getUid());
    return seen(kind, api.send(call.body(PatchType.STRATEGIC, patch), kind));
  }

  private <T extends Message> Future<T> seen(Kind<T> kind, Future<T> write) {
    return write.compose(
        written ->
            Expectations.observedOrExpired(api.loop(), observed(kind, written)).map(written));
  }

  private Future<Void> settled(Kind<?> kind, ObjectMeta object, Future<Void> write) {
    return settled(
        kind, object, write, now -> !now.getResourceVersion().equals(object.getResourceVersion()));
  }

  /**
   * A write that removes its object gives no version to wait for, so this waits for the object
   * itself.
   */
  private Future<Void> settled(
      Kind<?> kind, ObjectMeta object, Future<Void> write, Predicate<ObjectMeta> done) {
    return write
        .recover(ApiException.ignoring(404))
        .compose(written -> Expectations.observedOrExpired(api.loop(), goneOr(kind, object, done)));
  }

  private Future<Void> goneOr(Kind<?> kind, ObjectMeta object, Predicate<ObjectMeta> done) {
    return informers
        .of(kind)
        .until(
            ObjectMetas.key(object.getNamespace(), object.getName()),
            cached ->
                !ObjectMetas.of(cached).getUid().equals(object.getUid())
                    || done.test(ObjectMetas.of(cached)));
  }
}
