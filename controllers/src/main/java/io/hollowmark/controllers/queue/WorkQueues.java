package io.hollowmark.controllers.queue;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.Message;
import io.hollowmark.client.informer.Informer;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.runtime.Future;
import io.hollowmark.runtime.Loop;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** Makes the controllers' queues, and holds them back until the informers are full. */
public final class WorkQueues {
  private static final int PASSES_AT_ONCE = 32;

  private final Loop loop;
  private final List<WorkQueue> queues = new ArrayList<>();

  public WorkQueues(Loop loop) {
    this.loop = loop;
  }

  public WorkQueue create(String name, Function<String, Future<?>> reconcile) {
    WorkQueue queue = new WorkQueue(name, loop, PASSES_AT_ONCE, reconcile);
    queues.add(queue);
    return queue;
  }

  /**
   * A queue that runs a reconcile for each object of a cache whenever it changes, while it exists.
   */
  public <T extends Message> WorkQueue forEach(
      String name, Informer<T> cache, Function<T, Future<?>> reconcile) {
    WorkQueue queue =
        create(
            name,
            key -> {
              T object = cache.get(key);
              return object == null ? Future.succeededFuture() : reconcile.apply(object);
            });
    cache.listen(
        (before, after) -> {
          if (after == null) {
            queue.cancelDelayed(ObjectMetas.key(requireNonNull(before)));
          } else {
            queue.add(ObjectMetas.key(after));
          }
        });
    return queue;
  }

  public void open() {
    queues.forEach(WorkQueue::open);
  }

  public void close() {
    queues.forEach(WorkQueue::close);
  }
}
