package io.hollowmark.controllers.queue;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.Message;
import io.hollowmark.client.informer.Informer;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Loop;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** Makes the controllers' queues, and holds them back until the informers have synced. */
public final class WorkQueues {
  private final Loop loop;
  private final List<WorkQueue> queues = new ArrayList<>();

  public WorkQueues(Loop loop) {
    this.loop = loop;
  }

  public WorkQueue create(QueueOptions options, Reconciler<String> reconciler) {
    WorkQueue queue = new WorkQueue(options, loop, reconciler);
    queues.add(queue);
    return queue;
  }

  /**
   * A queue for the objects of an informer. The caller adds the keys; those of deleted objects are
   * skipped.
   */
  public <T extends Message> WorkQueue create(
      QueueOptions options, Informer<T> informer, Reconciler<T> reconciler) {
    WorkQueue queue =
        create(
            options,
            key -> {
              T object = informer.get(key);
              return object == null ? Future.succeededFuture() : reconciler.reconcile(object);
            });
    informer.listen(
        (before, after) -> {
          if (after == null) {
            queue.cancelDelayed(ObjectMetas.key(requireNonNull(before)));
          }
        });
    return queue;
  }

  /** A queue that reconciles each object of an informer whenever it changes. */
  public <T extends Message> WorkQueue forEach(
      QueueOptions options, Informer<T> informer, Reconciler<T> reconciler) {
    WorkQueue queue = create(options, informer, reconciler);
    informer.listen(
        (before, after) -> {
          if (after != null) {
            queue.add(ObjectMetas.key(after));
          }
        });
    return queue;
  }

  /** Runs a task once the queues open, and again one period after each run has ended. */
  public void every(String name, Duration period, Supplier<Future<?>> task) {
    final class Periodic implements Reconciler<String> {
      final WorkQueue queue = create(QueueOptions.of(name, 1).withBackoff(period, period), this);

      @Override
      public Future<?> reconcile(String key) {
        return task.get().onSuccess(done -> queue.addAfter(key, period));
      }
    }
    new Periodic().queue.add("");
  }

  public void open() {
    queues.forEach(WorkQueue::open);
  }

  public void close() {
    queues.forEach(WorkQueue::close);
  }
}
