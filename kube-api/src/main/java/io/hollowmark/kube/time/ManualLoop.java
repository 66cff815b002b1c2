package io.hollowmark.kube.time;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Future;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.TreeSet;
import java.util.function.Supplier;

/** A loop for tests: time passes only in {@link #advance}, and tasks run on the caller's thread. */
public final class ManualLoop implements Loop {
  private static final Instant START = Instant.parse("2025-01-01T00:00:00Z");

  private record Task(long due, long order, Runnable action) {}

  private final TreeSet<Task> tasks =
      new TreeSet<>(Comparator.comparingLong(Task::due).thenComparingLong(Task::order));
  private long nanos;
  private long submitted;

  @Override
  public Instant now() {
    return START.plusNanos(nanos);
  }

  @Override
  public long nanos() {
    return nanos;
  }

  @Override
  public void execute(Runnable task) {
    after(Duration.ZERO, task);
  }

  @Override
  public Cancellable after(Duration delay, Runnable action) {
    Task task = new Task(nanos + Math.max(0, delay.toNanos()), submitted++, action);
    tasks.add(task);
    return () -> tasks.remove(task);
  }

  @Override
  public <T> T await(Supplier<Future<T>> work) {
    Future<T> result = work.get();
    advance(Duration.ZERO);
    if (!result.isComplete()) {
      throw new IllegalStateException("the work needs time to pass: call advance");
    }
    return result.await();
  }

  /** Runs every task that falls due within the given time, in order. */
  public void advance(Duration time) {
    long end = nanos + time.toNanos();
    while (!tasks.isEmpty() && tasks.first().due() <= end) {
      Task task = requireNonNull(tasks.pollFirst());
      nanos = task.due();
      task.action().run();
    }
    nanos = end;
  }

  public int pendingTasks() {
    return tasks.size();
  }
}
