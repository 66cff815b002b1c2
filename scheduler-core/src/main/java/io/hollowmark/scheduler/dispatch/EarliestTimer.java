package io.hollowmark.scheduler.dispatch;

import io.hollowmark.runtime.loop.Cancellable;
import io.hollowmark.runtime.loop.Loop;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Runs a task once, at the earliest time asked for. Even with no delay it goes by a timer, which
 * lets the loop do its I/O first.
 */
final class EarliestTimer {
  private final Loop loop;
  private final Runnable task;
  private @Nullable Cancellable timer;
  private long dueAt;

  EarliestTimer(Loop loop, Runnable task) {
    this.loop = loop;
    this.task = task;
  }

  void within(Duration delay) {
    long wanted = loop.nanos() + delay.toNanos();
    if (timer == null || wanted - dueAt < 0) {
      cancel();
      dueAt = wanted;
      timer =
          loop.after(
              delay,
              () -> {
                timer = null;
                task.run();
              });
    }
  }

  void cancel() {
    if (timer != null) {
      timer.cancel();
      timer = null;
    }
  }
}
