package io.hollowmark.scenario.steps;

import static io.hollowmark.runtime.loop.Future.succeededFuture;

import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Loop;
import io.hollowmark.runtime.loop.Promise;
import io.hollowmark.scenario.file.Pace;
import java.time.Duration;
import java.util.Iterator;
import java.util.function.BooleanSupplier;
import java.util.function.IntConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Works through a step's writes at its pace, with a bounded number in flight. */
final class Pacer {
  private static final int IN_FLIGHT = 16;

  /** A piece of work, and the share of the rate that it takes up. */
  record Job(int objects, int pods, Supplier<Future<?>> work) {}

  private final Loop loop;
  private final Pace pace;
  private final Iterator<Job> jobs;
  private final BooleanSupplier stopped;
  private final IntConsumer progress;
  private final Promise<Void> done = Promise.promise();
  private long nextStart;
  private int inFlight;
  private int finished;
  private boolean resting;
  private @Nullable Throwable failure;

  private Pacer(
      Loop loop, Pace pace, Iterator<Job> jobs, BooleanSupplier stopped, IntConsumer progress) {
    this.loop = loop;
    this.pace = pace;
    this.jobs = jobs;
    this.stopped = stopped;
    this.progress = progress;
    nextStart = loop.nanos();
  }

  /** Ends only when nothing is in flight. After a failure it starts nothing more. */
  static Future<Void> run(
      Loop loop, Pace pace, Iterator<Job> jobs, BooleanSupplier stopped, IntConsumer progress) {
    Pacer pacer = new Pacer(loop, pace, jobs, stopped, progress);
    pacer.fill();
    return pacer.done.future();
  }

  private void fill() {
    try {
      while (failure == null
          && !resting
          && inFlight < IN_FLIGHT
          && !stopped.getAsBoolean()
          && jobs.hasNext()) {
        startOrRest();
      }
    } catch (BadInput e) {
      failure = e;
    }
    if (inFlight == 0 && failure != null) {
      done.tryFail(failure);
    } else if (inFlight == 0 && !resting) {
      done.tryComplete();
    }
  }

  private void startOrRest() {
    long now = loop.nanos();
    if (nextStart - now > 0) {
      resting = true;
      loop.after(
          Duration.ofNanos(nextStart - now),
          () -> {
            resting = false;
            fill();
          });
      return;
    }
    Job job = jobs.next();
    // Time that a slow server has cost is not made up for by a burst.
    nextStart =
        now
            - Math.min(now - nextStart, Duration.ofMillis(100).toNanos())
            + pace.of(job.objects(), job.pods()).toNanos();
    inFlight++;
    succeededFuture()
        .compose(start -> job.work().get())
        .onComplete(
            result ->
                loop.execute(
                    () -> {
                      inFlight--;
                      progress.accept(++finished);
                      failure = failure == null && result.failed() ? result.cause() : failure;
                      fill();
                    }));
  }
}
