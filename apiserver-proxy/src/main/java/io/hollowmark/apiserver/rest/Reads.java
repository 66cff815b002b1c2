package io.hollowmark.apiserver.rest;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Lists;
import com.google.protobuf.ByteString;
import io.hollowmark.apiserver.resource.Resource;
import io.hollowmark.apiserver.store.Change;
import io.hollowmark.apiserver.store.Entry;
import io.hollowmark.apiserver.store.Selection;
import io.hollowmark.apiserver.store.Shelf;
import io.hollowmark.apiserver.store.Store;
import io.hollowmark.front.ApiRequest;
import io.hollowmark.front.Reply;
import io.hollowmark.k8s.meta.v1.ListMeta;
import io.hollowmark.kube.client.ApiException;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Metas;
import io.hollowmark.kube.select.Requirement;
import io.hollowmark.kube.select.Selector;
import io.hollowmark.kube.time.Cancellable;
import io.hollowmark.kube.time.Loop;
import io.hollowmark.kube.wire.Envelope;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.kube.wire.Page;
import io.hollowmark.kube.wire.ToJson;
import io.hollowmark.kube.wire.WatchFrames;
import io.vertx.core.http.HttpServerResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Serves GET, LIST and WATCH from the store's shelves. */
public final class Reads {
  private static final long DEFAULT_WATCH_SECONDS = 1800;

  private final Store store;
  private final Loop loop;

  public Reads(Store store, Loop loop) {
    this.store = store;
    this.loop = loop;
  }

  public void get(Kind<?> kind, ApiRequest request, Reply reply) {
    Entry entry = store.shelf(kind).get(Metas.key(request.namespace(), request.name()));
    if (entry == null) {
      throw Refusals.notFound(kind, request.name());
    }
    reply.object(200, kind, entry.bytes());
  }

  public void list(Resource<?> resource, ApiRequest request, Reply reply) {
    Kind<?> kind = resource.kind();
    List<ByteString> items =
        Lists.transform(store.shelf(kind).select(selection(request)), Entry::bytes);
    ListMeta metadata =
        ListMeta.newBuilder().setResourceVersion(Long.toString(store.revision())).build();
    if (reply.protobuf(kind)) {
      reply.send(200, Envelope.CONTENT_TYPE, Page.encode(kind, metadata, items));
      return;
    }
    ObjectNode list =
        Json.object()
            .put("kind", kind.name() + "List")
            .put("apiVersion", kind.apiVersion())
            .set("metadata", ToJson.message(metadata));
    ArrayNode array = list.putArray("items");
    items.forEach(item -> array.add(ToJson.message(kind.parse(item))));
    reply.json(200, list);
  }

  public void watch(Resource<?> resource, ApiRequest request, Reply reply) {
    Shelf shelf = store.shelf(resource.kind());
    Selection selection = selection(request);
    long from = request.number("resourceVersion", 0);
    Duration length = Duration.ofSeconds(request.number("timeoutSeconds", DEFAULT_WATCH_SECONDS));
    if (request.flag("sendInitialEvents")) {
      throw new BadInput("sendInitialEvents is not supported");
    }
    if (from != 0 && !shelf.remembers(from)) {
      throw new ApiException(410, "Expired", "too old resource version: " + from);
    }
    boolean protobuf = reply.protobuf(resource.kind());
    HttpServerResponse response =
        reply
            .response()
            .setChunked(true)
            .putHeader("content-type", protobuf ? WatchFrames.CONTENT_TYPE : Reply.JSON);
    response.writeHead();
    Consumer<Change> send =
        change -> {
          ByteString frame = change.frame(selection, protobuf);
          if (frame != null) {
            response.write(Reply.buffer(frame));
          }
        };
    if (from == 0) {
      shelf
          .select(selection)
          .forEach(entry -> send.accept(new Change(resource.kind(), null, entry, false)));
    }
    Cancellable watch = shelf.watch(selection, from == 0 ? store.revision() : from, send);
    Cancellable timer =
        loop.after(
            length,
            () -> {
              watch.cancel();
              response.end();
            });
    response
        .exceptionHandler(gone -> {})
        .closeHandler(
            closed -> {
              watch.cancel();
              timer.cancel();
            });
  }

  static Selection selection(ApiRequest request) {
    List<Requirement> fields =
        new ArrayList<>(Selector.parseFields(request.param("fieldSelector")).requirements());
    if (!request.namespace().isEmpty()) {
      fields.add(
          new Requirement(
              "metadata.namespace", Requirement.Operator.IN, List.of(request.namespace())));
    }
    return new Selection(
        Selector.parseLabels(request.param("labelSelector")), new Selector(fields));
  }
}
