package io.hollowmark.network;

import io.hollowmark.runtime.loop.Cancellable;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Loop;
import io.hollowmark.runtime.loop.Promise;
import io.vertx.core.internal.ContextInternal;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** A loop on one Vert.x event-loop thread, with the system's clocks. */
final class VertxLoop implements Loop {
  private final ContextInternal context;

  VertxLoop(ContextInternal context) {
    this.context = context;
    context.put(Loop.class, this);
  }

  @Override
  public <T> Future<T> offload(Supplier<T> work) {
    Promise<T> result = Promise.promise();
    context.executeBlocking(work::get, false).onComplete(result::complete, result::fail);
    return result.future();
  }

  @Override
  public Instant now() {
    return Instant.now();
  }

  @Override
  public long nanos() {
    return System.nanoTime();
  }

  @Override
  public void execute(Runnable task) {
    if (!context.nettyEventLoop().isShuttingDown()) {
      context.runOnContext(nothing -> task.run());
    }
  }

  @Override
  public Cancellable after(Duration delay, Runnable task) {
    if (context.nettyEventLoop().isShuttingDown()) {
      return Cancellable.NOTHING;
    }
    ScheduledFuture<?> timer =
        context
            .nettyEventLoop()
            .schedule(() -> context.dispatch(task), delay.toNanos(), TimeUnit.NANOSECONDS);
    return () -> timer.cancel(false);
  }
}
