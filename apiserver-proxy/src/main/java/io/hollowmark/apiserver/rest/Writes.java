package io.hollowmark.apiserver.rest;

import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import io.hollowmark.apiserver.resource.Resource;
import io.hollowmark.apiserver.store.Entry;
import io.hollowmark.apiserver.store.Selection;
import io.hollowmark.apiserver.store.Store;
import io.hollowmark.k8s.meta.v1.DeleteOptions;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.client.ApiException;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Metas;
import io.hollowmark.kube.time.Loop;
import io.hollowmark.kube.time.Times;
import io.hollowmark.kube.wire.Canonical;
import io.vertx.core.Future;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.UnaryOperator;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** Creates, changes and deletes stored objects, with the rules that all resources share. */
public final class Writes {
  private final Store store;
  private final Loop loop;
  private final RandomGenerator random;

  public Writes(Store store, Loop loop, RandomGenerator random) {
    this.store = store;
    this.loop = loop;
    this.random = random;
  }

  public <T extends Message> Future<Entry> create(Resource<T> resource, T sent) {
    ObjectMeta.Builder metadata = Metas.of(sent).toBuilder();
    if (resource.kind().namespaced()
        && store.shelf(Kinds.NAMESPACE).get(metadata.getNamespace()) == null) {
      throw Refusals.notFound(Kinds.NAMESPACE, metadata.getNamespace());
    }
    boolean generated = metadata.getName().isEmpty();
    if (generated && metadata.getGenerateName().isEmpty()) {
      throw new ApiException(
          422, "Invalid", "metadata.name: Required value: name or generateName is required");
    }
    if (generated) {
      metadata.setName(metadata.getGenerateName() + Metas.randomSuffix(5, random));
    }
    metadata
        .setUid(new UUID(random.nextLong(), random.nextLong()).toString())
        .setCreationTimestamp(Times.of(loop.now()))
        .setGeneration(1);
    T object =
        resource.rules().created(resource.rules().defaults(Metas.with(sent, metadata.build())));
    return commit(resource, null, object, false)
        .compose(
            stored ->
                stored
                    .map(Future::succeededFuture)
                    .orElseGet(
                        () ->
                            generated
                                ? create(resource, sent)
                                : Future.failedFuture(
                                    Refusals.exists(resource.kind(), metadata.getName()))));
  }

  /** Applies a change to the current object, again if another write comes between. */
  <T extends Message> Future<Entry> update(
      Resource<T> resource, String namespace, String name, UnaryOperator<T> change) {
    Entry current = store.shelf(resource.kind()).get(Metas.key(namespace, name));
    if (current == null) {
      throw Refusals.notFound(resource.kind(), name);
    }
    T before = resource.kind().parse(current.bytes());
    T after = change.apply(before);
    if (after.equals(before)) {
      return Future.succeededFuture(current);
    }
    ObjectMeta metadata = Metas.of(after);
    boolean remove =
        metadata.hasDeletionTimestamp()
            && metadata.getDeletionGracePeriodSeconds() == 0
            && !resource.rules().held(after);
    return commit(resource, current, after, remove)
        .compose(
            stored ->
                stored
                    .map(Future::succeededFuture)
                    .orElseGet(() -> update(resource, namespace, name, change)));
  }

  <T extends Message> Future<Entry> delete(
      Resource<T> resource, String namespace, String name, DeleteOptions options) {
    return update(
        resource,
        namespace,
        name,
        object -> {
          ObjectMeta metadata = Metas.of(object);
          checkUid(resource.kind(), metadata, options.getPreconditions().getUid());
          long grace = resource.rules().gracePeriod(object, options);
          if (metadata.hasDeletionTimestamp()
              && metadata.getDeletionGracePeriodSeconds() <= grace) {
            return object;
          }
          return resource
              .rules()
              .terminating(
                  Metas.edit(
                      object,
                      out ->
                          out.setDeletionTimestamp(Times.of(loop.now().plusSeconds(grace)))
                              .setDeletionGracePeriodSeconds(grace)
                              .setGeneration(
                                  metadata.getGeneration()
                                      + (metadata.hasDeletionTimestamp() ? 0 : 1))));
        });
  }

  <T extends Message> Future<Void> deleteAll(
      Resource<T> resource, Selection selection, DeleteOptions options) {
    return Future.all(
            store.shelf(resource.kind()).select(selection).stream()
                .map(entry -> Metas.of(resource.kind().parse(entry.bytes())))
                .map(object -> delete(resource, object.getNamespace(), object.getName(), options))
                .toList())
        .mapEmpty();
  }

  /** What a client's new version of an object, or of one part of it, makes of the stored one. */
  static <T extends Message> T replaced(
      Resource<T> resource, T before, T sent, String subresource) {
    ObjectMeta old = Metas.of(before);
    ObjectMeta metadata = Metas.of(sent);
    checkUid(resource.kind(), old, metadata.getUid());
    if (!metadata.getResourceVersion().isEmpty()
        && !metadata.getResourceVersion().equals(old.getResourceVersion())) {
      throw Refusals.conflict(
          resource.kind(),
          old.getName(),
          "the object has been modified; please apply your changes to the latest version and try again");
    }
    if (!subresource.isEmpty()) {
      return withPart(
          resource.kind(), before, sent, subresource.equals("status") ? "status" : "spec");
    }
    T after =
        resource
            .rules()
            .updated(
                before,
                resource.rules().defaults(withPart(resource.kind(), sent, before, "status")));
    boolean newSpec = !Canonical.same(withPart(resource.kind(), before, after, "spec"), before);
    return Metas.edit(
        after,
        out -> {
          out.setName(old.getName())
              .setNamespace(old.getNamespace())
              .setUid(old.getUid())
              .setResourceVersion(old.getResourceVersion())
              .setCreationTimestamp(old.getCreationTimestamp())
              .setGeneration(old.getGeneration() + (newSpec ? 1 : 0));
          if (old.hasDeletionTimestamp()) {
            out.setDeletionTimestamp(old.getDeletionTimestamp())
                .setDeletionGracePeriodSeconds(old.getDeletionGracePeriodSeconds());
          }
        });
  }

  static void checkUid(Kind<?> kind, ObjectMeta stored, String wanted) {
    if (!wanted.isEmpty() && !wanted.equals(stored.getUid())) {
      throw Refusals.conflict(
          kind,
          stored.getName(),
          "Precondition failed: UID in precondition: "
              + wanted
              + ", UID in object meta: "
              + stored.getUid());
    }
  }

  private static <T extends Message> T withPart(Kind<T> kind, T object, T from, String part) {
    FieldDescriptor field = object.getDescriptorForType().findFieldByName(part);
    return field == null
        ? object
        : kind.cast(object.toBuilder().setField(field, from.getField(field)).build());
  }

  private <T extends Message> Future<Optional<Entry>> commit(
      Resource<T> resource, @Nullable Entry expected, T object, boolean remove) {
    return store.write(
        resource.kind(),
        expected,
        revision ->
            new Entry(
                Metas.key(object),
                revision,
                Metas.edit(object, out -> out.setResourceVersion(Long.toString(revision)))
                    .toByteString(),
                Map.copyOf(Metas.of(object).getLabelsMap()),
                resource.fields(object)),
        remove);
  }
}
