package io.hollowmark.apiserver.write;

import static io.hollowmark.runtime.Future.failedFuture;
import static io.hollowmark.runtime.Future.succeededFuture;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.protobuf.Message;
import io.hollowmark.apiserver.builtin.BuiltIn;
import io.hollowmark.apiserver.read.Reads;
import io.hollowmark.apiserver.read.Rendering;
import io.hollowmark.apiserver.registry.Transitions;
import io.hollowmark.apiserver.request.RequestInfo;
import io.hollowmark.apiserver.resource.Option;
import io.hollowmark.apiserver.resource.Resource;
import io.hollowmark.apiserver.resource.StatusErrors;
import io.hollowmark.apiserver.storage.Entry;
import io.hollowmark.apiserver.storage.WatchCaches;
import io.hollowmark.apiserver.write.Writes.Outcome;
import io.hollowmark.client.ApiException;
import io.hollowmark.k8s.certificates.v1.CertificateSigningRequest;
import io.hollowmark.k8s.meta.v1.DeleteOptions;
import io.hollowmark.k8s.meta.v1.ListMeta;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.k8s.meta.v1.Status;
import io.hollowmark.k8s.meta.v1.StatusDetails;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.wire.FromJson;
import io.hollowmark.runtime.Future;
import io.hollowmark.runtime.Loop;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Serves POST, PUT, PATCH and DELETE on objects, and on the subresources that are parts of them.
 */
public final class WriteRequests {
  private final Writes writes;
  private final WatchCaches shelves;
  private final Loop loop;

  public WriteRequests(Writes writes, WatchCaches shelves, Loop loop) {
    this.writes = writes;
    this.shelves = shelves;
    this.loop = loop;
  }

  public <T extends Message> Future<Void> serve(Resource<T> resource, WriteRequest request) {
    RequestInfo target = request.target();
    Rendering rendering = Rendering.of(resource, target, request.reply());
    boolean whole = target.subresource().isEmpty();
    return switch (target.verb()) {
      case POST -> {
        if (!target.name().isEmpty()) {
          throw RequestInfo.wrongMethod();
        }
        yield create(
            resource,
            request,
            recorded(resource, request, null, sent(resource, request)),
            rendering);
      }
      case PUT -> put(resource, request, rendering);
      case PATCH -> patch(resource, request, rendering);
      case DELETE ->
          whole ? delete(resource, request, rendering) : failedFuture(RequestInfo.wrongMethod());
      default -> deleteAll(resource, request, rendering);
    };
  }

  private <T extends Message> Future<Void> create(
      Resource<T> resource, WriteRequest request, T object, Rendering rendering) {
    T signed =
        object instanceof CertificateSigningRequest asked
            ? resource
                .kind()
                .cast(
                    asked.toBuilder()
                        .setSpec(
                            asked.getSpec().toBuilder()
                                .setUsername(request.caller().user())
                                .clearGroups()
                                .addAllGroups(request.caller().allGroups()))
                        .build())
            : object;
    return writes
        .create(resource, signed, request.options())
        .compose(made -> written(rendering, request, 201, made));
  }

  private <T extends Message> Future<Void> put(
      Resource<T> resource, WriteRequest request, Rendering rendering) {
    if (request.target().name().isEmpty()) {
      throw RequestInfo.wrongMethod();
    }
    T sent = sent(resource, request);
    String uid = ObjectMetas.of(sent).getUid();
    if (resource.has(Option.CREATE_ON_UPDATE) && absent(resource, request)) {
      Transitions.checkUid(resource.kind(), ObjectMetas.named("", request.target().name()), uid);
      return create(
          resource,
          request,
          recorded(
              resource,
              request,
              null,
              ObjectMetas.edit(sent, ObjectMeta.Builder::clearResourceVersion)),
          rendering);
    }
    return update(
        resource,
        request,
        rendering,
        before -> {
          Transitions.checkUid(resource.kind(), ObjectMetas.of(before), uid);
          return recorded(resource, request, before, sent);
        });
  }

  private <T extends Message> Future<Void> patch(
      Resource<T> resource, WriteRequest request, Rendering rendering) {
    if (request.target().name().isEmpty()) {
      throw RequestInfo.wrongMethod();
    }
    request.checkPatchType(resource);
    if (request.applies()) {
      return apply(resource, request, rendering);
    }
    return update(
        resource,
        request,
        rendering,
        before ->
            recorded(
                resource,
                request,
                before,
                completed(
                    resource,
                    request,
                    request.patched(resource.kind(), resource.schema(), before))));
  }

  private <T extends Message> Future<Void> apply(
      Resource<T> resource, WriteRequest request, Rendering rendering) {
    ObjectNode configuration = request.configuration(resource.kind(), resource.schema());
    Function<@Nullable T, T> applied =
        live ->
            completed(
                resource,
                request,
                request
                    .ownership(resource, loop.now())
                    .applied(
                        live,
                        configuration,
                        request.target().flag("force"),
                        tree -> FromJson.LENIENT.object(resource.kind(), tree)));
    Supplier<Future<Void>> update = () -> update(resource, request, rendering, applied::apply);
    if (!absent(resource, request)) {
      return update.get();
    }
    T object = applied.apply(null);
    Transitions.checkUid(
        resource.kind(),
        ObjectMetas.named("", request.target().name()),
        ObjectMetas.of(object).getUid());
    // Another server's apply may create it first.
    return create(
            resource,
            request,
            ObjectMetas.edit(object, ObjectMeta.Builder::clearResourceVersion),
            rendering)
        .recover(
            failure -> ApiException.code(failure) == 409 ? update.get() : failedFuture(failure));
  }

  private <T extends Message> Future<Void> update(
      Resource<T> resource, WriteRequest request, Rendering rendering, UnaryOperator<T> sent) {
    return writes
        .update(resource, request.target().key(), request.depth(), request.options(), sent)
        .compose(outcome -> written(rendering, request, 200, outcome));
  }

  private Future<Void> delete(Resource<?> resource, WriteRequest request, Rendering rendering) {
    DeleteOptions options = request.deleteOptions();
    Transitions.checkOptions(options);
    return writes
        .delete(resource, request.target().key(), options, request.options())
        .compose(
            outcome -> {
              if (!outcome.removed() || resource.has(Option.RETURN_DELETED)) {
                return answer(
                    rendering,
                    request,
                    !outcome.removed()
                            && options.hasOrphanDependents()
                            && !options.getOrphanDependents()
                        ? 202
                        : 200,
                    outcome);
              }
              StatusDetails.Builder details =
                  StatusErrors.details(resource.kind(), outcome.entry().name())
                      .setUid(ObjectMetas.of(resource.read(outcome.entry())).getUid());
              request
                  .reply()
                  .object(
                      200,
                      Kinds.STATUS,
                      Status.newBuilder()
                          .setStatus("Success")
                          .setDetails(details)
                          .build()
                          .toByteString());
              return succeededFuture();
            });
  }

  private Future<Void> deleteAll(Resource<?> resource, WriteRequest request, Rendering rendering) {
    if (resource.equals(BuiltIn.NAMESPACES)) {
      throw RequestInfo.wrongMethod();
    }
    DeleteOptions options = request.deleteOptions();
    Transitions.checkOptions(options);
    List<Entry> chosen =
        shelves.of(resource.shelf()).select(Reads.selection(resource, request.target()));
    ListMeta metadata =
        ListMeta.newBuilder().setResourceVersion(Long.toString(shelves.revision())).build();
    return writes
        .deleteAll(resource, chosen, options, request.options())
        .compose(done -> rendering.list(request.reply(), metadata, chosen, loop.now()));
  }

  private boolean absent(Resource<?> resource, WriteRequest request) {
    return request.target().subresource().isEmpty()
        && !writes.exists(resource, request.target().key());
  }

  private <T extends Message> T recorded(
      Resource<T> resource, WriteRequest request, @Nullable T before, T sent) {
    return request.recorded(resource, before, sent, loop.now());
  }

  private Future<Void> written(
      Rendering rendering, WriteRequest request, int code, Outcome outcome) {
    Resource<?> resource = rendering.resource();
    if (request.target().subresource().isEmpty() && !outcome.removed()) {
      resource
          .missingActor(outcome.entry())
          .ifPresent(
              actor ->
                  request
                      .reply()
                      .warn(
                          "this "
                              + resource.kind()
                              + " is stored, but nothing in Hollowmark will act on it: it has no "
                              + actor));
    }
    return answer(rendering, request, code, outcome);
  }

  private Future<Void> answer(
      Rendering rendering, WriteRequest request, int code, Outcome outcome) {
    rendering.object(request.reply(), code, outcome.entry(), loop.now());
    return succeededFuture();
  }

  private static <T extends Message> T sent(Resource<T> resource, WriteRequest request) {
    return completed(resource, request, request.object(resource.kind(), resource.schema()));
  }

  /** A status write keeps the stored spec, so a built-in kind's defaults would be wasted on it. */
  private static <T extends Message> T completed(
      Resource<T> resource, WriteRequest request, T object) {
    T placed = request.placed(object);
    return request.target().subresource().equals("status") && !resource.custom()
        ? placed
        : resource.rules().defaults(placed);
  }
}
