package io.hollowmark.apiserver.rest;

import com.google.common.base.Strings;
import com.google.protobuf.ByteString;
import com.google.protobuf.Message;
import com.google.protobuf.UnsafeByteOperations;
import io.hollowmark.apiserver.resource.Resource;
import io.hollowmark.apiserver.resource.Resources;
import io.hollowmark.apiserver.store.Entry;
import io.hollowmark.front.ApiRequest;
import io.hollowmark.front.Reply;
import io.hollowmark.k8s.core.v1.Binding;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.meta.v1.DeleteOptions;
import io.hollowmark.k8s.meta.v1.Status;
import io.hollowmark.kube.client.ApiException;
import io.hollowmark.kube.client.Call.Verb;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Metas;
import io.hollowmark.kube.patch.MergePatch;
import io.hollowmark.kube.patch.PatchType;
import io.hollowmark.kube.patch.StrategicMerge;
import io.hollowmark.kube.time.Loop;
import io.hollowmark.kube.time.Times;
import io.hollowmark.kube.wire.Envelope;
import io.hollowmark.kube.wire.FromJson;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.kube.wire.ToJson;
import io.vertx.core.Future;
import io.vertx.core.http.HttpServerRequest;
import java.util.Set;

/** Decodes a write request, carries it out and answers it. */
public final class WriteRequests {
  private static final Set<String> PARTS = Set.of("", "status", "finalize");
  private static final ByteString SUCCESS =
      Status.newBuilder().setStatus("Success").build().toByteString();

  private final Writes writes;
  private final Loop loop;

  public WriteRequests(Writes writes, Loop loop) {
    this.writes = writes;
    this.loop = loop;
  }

  public Future<Void> serve(
      Resource<?> resource, ApiRequest request, HttpServerRequest http, Reply reply) {
    return http.body()
        .compose(
            buffer -> {
              ByteString body = UnsafeByteOperations.unsafeWrap(buffer.getBytes());
              if (request.verb() == Verb.DELETECOLLECTION) {
                return writes
                    .deleteAll(resource, Reads.selection(request), deleteOptions(body))
                    .onSuccess(done -> reply.object(200, Kinds.STATUS, SUCCESS));
              }
              if (resource.equals(Resources.PODS) && request.subresource().equals("binding")) {
                return bind(request, Envelope.decode(Kinds.BINDING, body))
                    .onSuccess(bound -> reply.object(201, Kinds.STATUS, SUCCESS))
                    .mapEmpty();
              }
              return write(
                      resource, request, Strings.nullToEmpty(http.getHeader("content-type")), body)
                  .onSuccess(
                      entry ->
                          reply.object(
                              request.verb() == Verb.POST ? 201 : 200,
                              resource.kind(),
                              entry.bytes()))
                  .mapEmpty();
            });
  }

  private <T extends Message> Future<Entry> write(
      Resource<T> resource, ApiRequest request, String contentType, ByteString body) {
    Kind<T> kind = resource.kind();
    if (!PARTS.contains(request.subresource())) {
      throw Refusals.noSuchPath();
    }
    return switch (request.verb()) {
      case POST ->
          writes.create(
              resource,
              Metas.edit(
                  Envelope.decode(kind, body),
                  metadata -> metadata.setNamespace(request.namespace())));
      case DELETE ->
          writes.delete(resource, request.namespace(), request.name(), deleteOptions(body));
      default ->
          writes.update(
              resource,
              request.namespace(),
              request.name(),
              before ->
                  Writes.replaced(
                      resource,
                      before,
                      request.verb() == Verb.PUT
                          ? Envelope.decode(kind, body)
                          : patched(kind, before, contentType, body),
                      request.subresource()));
    };
  }

  private static <T extends Message> T patched(
      Kind<T> kind, T object, String contentType, ByteString patch) {
    if (contentType.equals(PatchType.STRATEGIC.contentType())) {
      return StrategicMerge.apply(object, Json.parse(patch), FromJson.LENIENT);
    }
    if (contentType.equals(PatchType.MERGE.contentType())) {
      return FromJson.LENIENT.object(
          kind, MergePatch.apply(ToJson.message(object), Json.parse(patch)));
    }
    throw new ApiException(
        415, "UnsupportedMediaType", "the patch type " + contentType + " is not supported");
  }

  private Future<Entry> bind(ApiRequest request, Binding binding) {
    return writes.update(
        Resources.PODS,
        request.namespace(),
        request.name(),
        pod -> {
          Writes.checkUid(Kinds.POD, pod.getMetadata(), binding.getMetadata().getUid());
          if (!pod.getSpec().getNodeName().isEmpty()) {
            throw Refusals.conflict(
                Kinds.POD,
                request.name(),
                "pod "
                    + request.name()
                    + " is already assigned to node \""
                    + pod.getSpec().getNodeName()
                    + "\"");
          }
          Pod.Builder bound = pod.toBuilder();
          bound.getSpecBuilder().setNodeName(binding.getTarget().getName());
          bound
              .getStatusBuilder()
              .clearConditions()
              .addAllConditions(
                  pod.getStatus().getConditionsList().stream()
                      .filter(condition -> !condition.getType().equals("PodScheduled"))
                      .toList())
              .addConditionsBuilder()
              .setType("PodScheduled")
              .setStatus("True")
              .setLastTransitionTime(Times.of(loop.now()));
          return bound.build();
        });
  }

  private static DeleteOptions deleteOptions(ByteString body) {
    return body.isEmpty()
        ? DeleteOptions.getDefaultInstance()
        : Envelope.decode(Kinds.DELETE_OPTIONS, body);
  }
}
