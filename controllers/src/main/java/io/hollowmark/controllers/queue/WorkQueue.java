package io.hollowmark.controllers.queue;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import io.hollowmark.client.ApiException;
import io.hollowmark.runtime.TokenBucket;
import io.hollowmark.runtime.loop.Cancellable;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Loop;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * client-go's rate-limiting work queue, with its workers. A key has one reconcile at a time, and
 * the changes that arrive during one share the next. Confined to its loop.
 */
public final class WorkQueue {
  private static final Logger LOG = LoggerFactory.getLogger(WorkQueue.class);
  private static final int RETRIES_PER_SECOND = 10;
  private static final int RETRY_BURST = 100;

  private record Delayed(long due, Cancellable timer) {}

  /** A key from the start of its reconcile until its expectations are satisfied. */
  private static final class Processing {
    final List<Future<Void>> expectations = new ArrayList<>(0);
    boolean addedAgain;
  }

  private final QueueOptions options;
  private final Loop loop;
  private final Reconciler<String> reconciler;
  private final TokenBucket retries;
  private final Set<String> ready = new LinkedHashSet<>();
  private final Map<String, Processing> processing = new LinkedHashMap<>();
  private final Map<String, Integer> failures = new LinkedHashMap<>();
  private final Map<String, Delayed> delayed = new LinkedHashMap<>();
  private int busyWorkers;
  private boolean open;
  private boolean dispatchPlanned;

  WorkQueue(QueueOptions options, Loop loop, Reconciler<String> reconciler) {
    this.options = options;
    this.loop = loop;
    this.reconciler = reconciler;
    retries = new TokenBucket(RETRIES_PER_SECOND, RETRY_BURST, loop.nanos());
  }

  public void add(String key) {
    Processing current = processing.get(key);
    if (current != null) {
      current.addedAgain = true;
    } else if (ready.add(key)) {
      dispatchSoon();
    }
  }

  /** Adds the key at this time, unless it is due to be added sooner. */
  public void addAt(String key, Instant time) {
    addAfter(key, Duration.between(loop.now(), time));
  }

  /** Adds the key after this delay, unless it is due to be added sooner. */
  public void addAfter(String key, Duration delay) {
    // A year is far beyond any run, and safe to count in nanoseconds.
    Duration wait = delay.toDays() > 365 ? Duration.ofDays(365) : delay;
    long due = loop.nanos() + wait.toNanos();
    Delayed set = delayed.get(key);
    if (set == null || due - set.due() < 0) {
      cancelDelayed(key);
      delayed.put(
          key,
          new Delayed(
              due,
              loop.after(
                  wait,
                  () -> {
                    delayed.remove(key);
                    add(key);
                  })));
    }
  }

  /** Takes back {@link #addAt} and {@link #addAfter}. */
  public void cancelDelayed(String key) {
    Delayed set = delayed.remove(key);
    if (set != null) {
      set.timer().cancel();
    }
  }

  /**
   * Puts off the key's next reconcile until an informer has observed a write of the present one,
   * for at most five minutes. The worker goes on to other keys meanwhile.
   */
  public void expect(String key, Future<Void> observed) {
    requireNonNull(processing.get(key), "no reconcile is running").expectations.add(observed);
  }

  void open() {
    open = true;
    dispatchSoon();
  }

  void close() {
    open = false;
    List.copyOf(delayed.keySet()).forEach(this::cancelDelayed);
  }

  private void dispatchSoon() {
    if (open && !dispatchPlanned && busyWorkers < options.workers() && !ready.isEmpty()) {
      dispatchPlanned = true;
      loop.execute(this::dispatch);
    }
  }

  /** Gives each idle worker one key, so that a long queue does not hold up the loop. */
  private void dispatch() {
    dispatchPlanned = false;
    for (int idle = options.workers() - busyWorkers; open && idle > 0 && !ready.isEmpty(); idle--) {
      String key = ready.iterator().next();
      ready.remove(key);
      Processing current = new Processing();
      processing.put(key, current);
      busyWorkers++;
      Future.succeededFuture()
          .compose(start -> reconciler.reconcile(key).mapEmpty())
          .onComplete(result -> finished(key, current, result.failed() ? result.cause() : null));
    }
  }

  private void finished(String key, Processing current, @Nullable Throwable failure) {
    busyWorkers--;
    if (failure == null) {
      failures.remove(key);
    } else if (open) {
      if (failure instanceof ApiException || failure instanceof IOException) {
        LOG.debug("{} {}: {}", options.name(), key, failure.getMessage());
      } else {
        LOG.error("{} {}", options.name(), key, failure);
      }
      addAfter(key, retryDelay(key));
    }
    if (current.expectations.isEmpty()) {
      done(key, current);
    } else {
      Expectations.observedOrExpired(loop, Future.join(current.expectations))
          .onSuccess(satisfied -> done(key, current));
    }
    dispatchSoon();
  }

  private void done(String key, Processing current) {
    processing.remove(key);
    if (current.addedAgain) {
      add(key);
    }
  }

  private Duration retryDelay(String key) {
    Duration own = options.backoff().delay(failures.merge(key, 1, Integer::sum) - 1);
    return options.limitsRetries() ? Comparators.max(own, retries.reserve(loop.nanos())) : own;
  }
}
