package io.hollowmark.apiserver.write;

import static io.vertx.core.Future.failedFuture;
import static io.vertx.core.Future.succeededFuture;

import com.google.common.base.Ascii;
import com.google.common.collect.Iterators;
import com.google.protobuf.Message;
import io.hollowmark.apiserver.admission.Admission;
import io.hollowmark.apiserver.admission.ServiceAddresses;
import io.hollowmark.apiserver.apply.Ownership;
import io.hollowmark.apiserver.builtin.BuiltIn;
import io.hollowmark.apiserver.resource.Depth;
import io.hollowmark.apiserver.resource.Parts;
import io.hollowmark.apiserver.resource.Refusals;
import io.hollowmark.apiserver.resource.Resource;
import io.hollowmark.apiserver.resource.Uids;
import io.hollowmark.apiserver.store.Entry;
import io.hollowmark.apiserver.store.Store;
import io.hollowmark.apiserver.store.Write;
import io.hollowmark.apiserver.write.Transitions.Next;
import io.hollowmark.k8s.core.v1.Service;
import io.hollowmark.k8s.meta.v1.DeleteOptions;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.client.ApiException;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.object.Metas;
import io.hollowmark.kube.time.Loop;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Carries writes out: reads the object, decides, and starts again if another server's write came
 * between.
 */
public final class Writes {
  /** What fits into one request to an etcd with default flags. */
  public static final int MAX_OBJECT_BYTES = 1_500_000;

  private static final int NAME_ATTEMPTS = 8;
  private static final int SUFFIX_LENGTH = 5;
  private static final int MAX_PREFIX_LENGTH = 63 - SUFFIX_LENGTH;

  /** What became of an object. */
  public record Outcome(Entry entry, boolean removed) {}

  private final Store store;
  private final Loop loop;
  private final RandomGenerator random;
  private final Admission admission;
  private final ServiceAddresses addresses;

  public Writes(Store store, ServiceAddresses addresses, Loop loop, RandomGenerator random) {
    this.store = store;
    this.addresses = addresses;
    this.loop = loop;
    this.random = random;
    admission = new Admission(store.shelves(), loop, random);
  }

  /** The object must have its defaults. */
  public <T extends Message> Future<Outcome> create(
      Resource<T> resource, T object, boolean dryRun) {
    return admission
        .admit(resource, object)
        .compose(admitted -> create(resource, admitted, dryRun, NAME_ATTEMPTS));
  }

  /**
   * Replaces an object, or the part that a subresource covers.
   *
   * @param sent gives the client's version of the object, with its defaults, from the stored one
   */
  public <T extends Message> Future<Outcome> update(
      Resource<T> resource,
      String key,
      String subresource,
      Depth depth,
      boolean dryRun,
      UnaryOperator<T> sent) {
    return change(
        resource,
        key,
        depth,
        dryRun,
        before -> {
          T after = sent.apply(before);
          return Transitions.replaced(
              resource,
              before,
              subresource.isEmpty() ? Admission.readmit(resource.kind(), before, after) : after,
              subresource);
        });
  }

  public <T extends Message> Future<Outcome> delete(
      Resource<T> resource, String key, DeleteOptions options) {
    return change(
        resource,
        key,
        Depth.OUTLINE,
        options.getDryRunCount() > 0,
        before -> Transitions.deleted(resource, before, options, loop.now()));
  }

  /**
   * Deletes a few at a time, so that other requests are served in between. Passes over those that
   * are gone.
   */
  public Future<Void> deleteAll(Resource<?> resource, List<Entry> entries, DeleteOptions options) {
    Promise<Void> done = Promise.promise();
    deleteBatches(resource, Iterators.partition(entries.iterator(), 64), options, done);
    return done.future();
  }

  boolean exists(Resource<?> resource, String key) {
    return store.shelves().of(resource.shelf()).get(key) != null;
  }

  <T extends Message> Future<Outcome> change(
      Resource<T> resource, String key, Depth depth, boolean dryRun, Function<T, Next<T>> decide) {
    Entry current = store.shelves().of(resource.shelf()).get(key);
    if (current == null) {
      return failedFuture(Refusals.notFound(resource.kind(), key.substring(key.indexOf('/') + 1)));
    }
    T before = resource.read(current, depth);
    Next<T> next;
    try {
      next = decide.apply(before);
    } catch (ApiException | BadInput refused) {
      return failedFuture(refused);
    }
    if (!next.removal()
        && Parts.same(Ownership.untimed(before), Ownership.untimed(next.object()))) {
      return succeededFuture(new Outcome(current, false));
    }
    return commit(resource, current, next, dryRun)
        .compose(
            stored ->
                stored.isPresent()
                    ? succeededFuture(new Outcome(stored.get(), next.removal()))
                    : change(resource, key, depth, dryRun, decide));
  }

  private <T extends Message> Future<Outcome> create(
      Resource<T> resource, T admitted, boolean dryRun, int attempts) {
    ObjectMeta sent = Metas.of(admitted);
    boolean generated = sent.getName().isEmpty() && !sent.getGenerateName().isEmpty();
    String name =
        generated
            ? Ascii.truncate(sent.getGenerateName(), MAX_PREFIX_LENGTH, "")
                + Metas.randomSuffix(SUFFIX_LENGTH, random)
            : sent.getName();
    T object = Transitions.created(resource, admitted, name, Uids.next(random), loop.now());
    return commit(resource, null, new Next<>(object, false), dryRun)
        .compose(
            stored -> {
              if (stored.isPresent()) {
                return succeededFuture(new Outcome(stored.get(), false));
              }
              if (generated && attempts > 1) {
                return create(resource, admitted, dryRun, attempts - 1);
              }
              Entry other = store.shelves().of(resource.shelf()).get(Metas.key(object));
              return failedFuture(
                  Refusals.exists(
                      resource.kind(),
                      name,
                      other != null && Metas.of(resource.read(other)).hasDeletionTimestamp()));
            });
  }

  private <T extends Message> Future<Optional<Entry>> commit(
      Resource<T> resource, @Nullable Entry current, Next<T> next, boolean dryRun) {
    if (next.object() instanceof Service service) {
      return addresses.holding(
          current == null ? null : BuiltIn.SERVICES.read(current),
          service,
          next.removal(),
          dryRun,
          addressed -> store(BuiltIn.SERVICES.write(current, addressed, next.removal()), dryRun));
    }
    return store(resource.write(current, next.object(), next.removal()), dryRun);
  }

  private Future<Optional<Entry>> store(Write write, boolean dryRun) {
    if (write.object().size() > MAX_OBJECT_BYTES && !write.removal()) {
      return failedFuture(
          new ApiException(
              413,
              "RequestEntityTooLarge",
              "Request entity too large: a stored object may take " + MAX_OBJECT_BYTES + " bytes"));
    }
    if (!dryRun) {
      return store.write(write);
    }
    boolean taken =
        write.expected() == 0 && store.shelves().of(write.resource()).get(write.key()) != null;
    return succeededFuture(taken ? Optional.empty() : Optional.of(write.at(write.expected())));
  }

  private void deleteBatches(
      Resource<?> resource,
      Iterator<List<Entry>> batches,
      DeleteOptions options,
      Promise<Void> done) {
    if (!batches.hasNext()) {
      done.complete();
      return;
    }
    Future.all(
            batches.next().stream()
                .map(
                    entry ->
                        delete(resource, entry.key(), options)
                            .<Void>mapEmpty()
                            .recover(ApiException.ignoring(404)))
                .toList())
        .onComplete(
            all -> loop.execute(() -> deleteBatches(resource, batches, options, done)), done::fail);
  }
}
