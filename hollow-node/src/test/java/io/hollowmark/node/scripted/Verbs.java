package io.hollowmark.node.scripted;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Lists;
import com.google.protobuf.ByteString;
import com.google.protobuf.Message;
import io.hollowmark.client.ApiException;
import io.hollowmark.client.Call;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.meta.v1.DeleteOptions;
import io.hollowmark.k8s.meta.v1.ListMeta;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.patch.MergePatch;
import io.hollowmark.kube.patch.StrategicMerge;
import io.hollowmark.kube.placement.NumaTopology;
import io.hollowmark.kube.select.Selector;
import io.hollowmark.kube.wire.Envelope;
import io.hollowmark.kube.wire.FromJson;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.kube.wire.ListPage;
import io.hollowmark.kube.wire.ToJson;
import io.hollowmark.runtime.Loop;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Answers every request but a watch, from a store. A refusal is thrown. */
record Verbs(Store store, Loop loop) {
  private static final List<Kind<?>> KINDS =
      Stream.<Kind<?>>concat(Kinds.stored().stream(), Stream.of(NumaTopology.KIND)).toList();

  /** What discovery lists. */
  private static final List<Kind<?>> DISCOVERED =
      List.of(Kinds.POD, Kinds.NODE, Kinds.CONFIG_MAP, Kinds.NAMESPACE);

  static Kind<?> kindOf(Target target) {
    return KINDS.stream()
        .filter(kind -> kind.plural().equals(target.plural()) && kind.root().equals(target.root()))
        .findFirst()
        .orElseThrow(() -> new ApiException(404, "NotFound", "no such resource"));
  }

  static Predicate<Message> selection(Target target) {
    Selector labels = Selector.parseLabels(target.param("labelSelector"));
    Selector fields = Selector.parseFields(target.param("fieldSelector"));
    return object -> {
      ObjectMeta metadata = ObjectMetas.of(object);
      return (target.namespace().isEmpty() || target.namespace().equals(metadata.getNamespace()))
          && labels.matches(metadata.getLabelsMap())
          && fields.matches(
              Map.of("metadata.name", metadata.getName(), "spec.nodeName", nodeOf(object)));
    };
  }

  static String nodeOf(Message object) {
    return object instanceof Pod pod ? pod.getSpec().getNodeName() : "";
  }

  ByteString answer(Call call, Target target) {
    if (target.plural().isEmpty()) {
      ObjectNode served = Json.object();
      DISCOVERED.forEach(
          kind ->
              served
                  .withArrayProperty("resources")
                  .addObject()
                  .put("name", kind.plural())
                  .put("kind", kind.name())
                  .put("namespaced", kind.namespaced())
                  .putArray("verbs")
                  .add("list")
                  .add("delete"));
      return Json.bytes(served);
    }
    if (target.subresource().equals("token")) {
      return call.body();
    }
    Kind<?> kind = kindOf(target);
    boolean typed = kind.typed() && call.accept().startsWith(Envelope.CONTENT_TYPE);
    if (call.verb() == Call.Verb.LIST || call.verb() == Call.Verb.DELETECOLLECTION) {
      List<Message> items = store.all(kind).stream().filter(selection(target)).toList();
      if (typed) {
        return ListPage.encode(
            kind,
            ListMeta.newBuilder().setResourceVersion(Long.toString(store.version())).build(),
            Lists.transform(items, Message::toByteString));
      }
      ObjectNode list = Json.object();
      items.forEach(item -> list.withArrayProperty("items").add(ToJson.object(kind, item)));
      return Json.bytes(list);
    }
    Message result =
        target.name().isEmpty()
            ? create(kind, Envelope.decode(kind, call.body()))
            : act(call, kind, target);
    return typed ? Envelope.wrap(kind, result) : Json.bytes(ToJson.object(kind, result));
  }

  private Message create(Kind<?> kind, Message object) {
    return store.create(kind, object instanceof Pod pod ? PodRules.admitted(pod) : object);
  }

  private Message act(Call call, Kind<?> kind, Target target) {
    if (call.verb() == Call.Verb.PUT
        && kind.equals(Kinds.LEASE)
        && !store.has(kind, target.namespace(), target.name())) {
      throw new ApiException(409, "Conflict", "the uid in the precondition is gone");
    }
    Message old = store.get(kind, target.namespace(), target.name());
    return switch (call.verb()) {
      case PUT -> store.replace(kind, old, Envelope.decode(kind, call.body()));
      case PATCH -> {
        JsonNode patch = Json.parse(call.body());
        Message patched =
            kind.typed()
                ? StrategicMerge.apply(old, patch, FromJson.STRICT)
                : FromJson.LENIENT.object(kind, MergePatch.apply(ToJson.object(kind, old), patch));
        yield store.replace(
            kind, old, patched instanceof Pod pod ? PodRules.edited((Pod) old, pod) : patched);
      }
      case DELETE -> delete(kind, old, Envelope.decode(Kinds.DELETE_OPTIONS, call.body()));
      case POST ->
          target.subresource().equals("binding")
              ? store.replace(
                  kind,
                  old,
                  PodRules.bound(
                      (Pod) old,
                      Envelope.decode(Kinds.BINDING, call.body()).getTarget().getName(),
                      loop.now()))
              : delete(
                  kind,
                  store.replace(
                      kind, old, PodRules.with((Pod) old, "DisruptionTarget", loop.now())),
                  DeleteOptions.getDefaultInstance());
      default -> old;
    };
  }

  private Message delete(Kind<?> kind, Message object, DeleteOptions options) {
    if (options.hasPreconditions()
        && !options.getPreconditions().getUid().equals(ObjectMetas.of(object).getUid())) {
      throw new ApiException(409, "Conflict", "the uid in the precondition is gone");
    }
    Optional<Pod> waiting =
        object instanceof Pod pod ? PodRules.deleted(pod, options, loop.now()) : Optional.empty();
    return waiting.isPresent()
        ? store.replace(kind, object, waiting.get())
        : store.remove(kind, object);
  }
}
