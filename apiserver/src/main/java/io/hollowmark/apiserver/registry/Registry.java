package io.hollowmark.apiserver.registry;

import static io.hollowmark.runtime.loop.Future.failedFuture;
import static io.hollowmark.runtime.loop.Future.succeededFuture;

import com.google.protobuf.Message;
import io.hollowmark.apiserver.builtin.BuiltIn;
import io.hollowmark.apiserver.resource.Resource;
import io.hollowmark.apiserver.storage.Entry;
import io.hollowmark.apiserver.storage.Store;
import io.hollowmark.apiserver.storage.Write;
import io.hollowmark.client.ApiException;
import io.hollowmark.k8s.core.v1.Service;
import io.hollowmark.runtime.loop.Future;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads stored objects for a write, and commits their next versions. */
public final class Registry {
  /** What fits into one request to an etcd with default flags. */
  public static final int MAX_OBJECT_BYTES = 1_500_000;

  private final Store store;
  private final ServiceAllocator services;

  public Registry(Store store, ServiceAllocator services) {
    this.store = store;
    this.services = services;
  }

  public @Nullable Entry get(Resource<?> resource, String key) {
    return store.caches().of(resource.storageName()).get(key);
  }

  /**
   * Empty if another write has come between.
   *
   * @param current the version that the write is based on; null for a new object
   */
  public <T extends Message> Future<Optional<Entry>> commit(
      Resource<T> resource, @Nullable Entry current, ObjectLifecycle.Next<T> next, boolean dryRun) {
    if (next.object() instanceof Service service) {
      return services.holding(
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
        write.expected() == 0 && store.caches().of(write.resource()).get(write.key()) != null;
    return succeededFuture(taken ? Optional.empty() : Optional.of(write.at(write.expected())));
  }
}
