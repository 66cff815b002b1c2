package io.hollowmark.apiserver.upkeep;

import static io.hollowmark.runtime.Future.succeededFuture;

import io.hollowmark.apiserver.builtin.BuiltIn;
import io.hollowmark.apiserver.catalog.CustomResources;
import io.hollowmark.apiserver.resource.Depth;
import io.hollowmark.apiserver.resource.Resource;
import io.hollowmark.apiserver.storage.Entry;
import io.hollowmark.apiserver.storage.SelectionPredicate;
import io.hollowmark.apiserver.storage.WatchCache;
import io.hollowmark.apiserver.storage.WatchCaches;
import io.hollowmark.apiserver.write.WriteOptions;
import io.hollowmark.apiserver.write.Writes;
import io.hollowmark.client.ApiException;
import io.hollowmark.k8s.meta.v1.DeleteOptions;
import io.hollowmark.k8s.meta.v1.Unstructured;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.runtime.Future;

/**
 * Deletes the objects of a deleted CustomResourceDefinition, and lets the definition go once they
 * are gone.
 */
public final class DefinitionCleanup {
  private DefinitionCleanup() {}

  public static Future<Void> sweep(Writes writes, WatchCaches shelves) {
    return Future.join(
            shelves.of(BuiltIn.DEFINITIONS.shelf()).select(SelectionPredicate.in("")).stream()
                .filter(
                    entry ->
                        entry.metadata().hasDeletionTimestamp()
                            && entry
                                .metadata()
                                .getFinalizersList()
                                .contains(BuiltIn.DEFINITION_FINALIZER))
                .map(entry -> clear(entry, writes, shelves))
                .toList())
        .mapEmpty();
  }

  private static Future<Void> clear(Entry definition, Writes writes, WatchCaches shelves) {
    Resource<Unstructured> resource =
        CustomResources.of(BuiltIn.DEFINITIONS.read(definition)).get(0);
    WatchCache shelf = shelves.of(resource.shelf());
    return writes
        .deleteAll(
            resource,
            shelf.select(SelectionPredicate.in("")),
            DeleteOptions.getDefaultInstance(),
            WriteOptions.INTERNAL)
        .compose(
            asked ->
                shelf.size() > 0
                    ? succeededFuture()
                    : writes
                        .update(
                            BuiltIn.DEFINITIONS,
                            definition.key(),
                            Depth.WHOLE,
                            WriteOptions.INTERNAL,
                            current ->
                                ObjectMetas.with(
                                    current,
                                    ObjectMetas.withoutFinalizer(
                                        current.getMetadata(), BuiltIn.DEFINITION_FINALIZER)))
                        .<Void>mapEmpty()
                        .recover(ApiException.ignoring(404)));
  }
}
