package io.hollowmark.controllers.queue;

import io.hollowmark.client.ApiException;
import io.hollowmark.runtime.Backoff;
import io.hollowmark.runtime.Cancellable;
import io.hollowmark.runtime.Future;
import io.hollowmark.runtime.Loop;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs a reconcile for each key that is added. One key has one reconcile at a time, and changes
 * that arrive during a reconcile or the short rest after it share the next one. A failed reconcile
 * is repeated with back-off. Confined to its loop.
 */
public final class WorkQueue {
  private static final Logger LOG = LoggerFactory.getLogger(WorkQueue.class);
  private static final Backoff BACKOFF =
      new Backoff(Duration.ofMillis(5), Duration.ofSeconds(1000), 0);
  private static final Duration REST = Duration.ofMillis(100);

  private record Alarm(long due, Cancellable timer) {}

  private final String name;
  private final Loop loop;
  private final int width;
  private final Function<String, Future<?>> reconcile;
  private final Set<String> ready = new LinkedHashSet<>();

  /** The keys that are running or resting, and whether each was added again. */
  private final Map<String, Boolean> busy = new LinkedHashMap<>();

  private final Map<String, Integer> failures = new LinkedHashMap<>();
  private final Map<String, Alarm> alarms = new LinkedHashMap<>();
  private int running;
  private boolean open;
  private boolean draining;

  WorkQueue(String name, Loop loop, int width, Function<String, Future<?>> reconcile) {
    this.name = name;
    this.loop = loop;
    this.width = width;
    this.reconcile = reconcile;
  }

  public void add(String key) {
    if (busy.replace(key, true) == null && ready.add(key)) {
      drainSoon();
    }
  }

  /** Adds the key at this time, unless it is due to be added sooner. */
  public void addAt(String key, Instant time) {
    Duration delay = Duration.between(loop.now(), time);
    // Far beyond any run, and safe to count in nanoseconds.
    addAfter(key, delay.toDays() > 365 ? Duration.ofDays(365) : delay);
  }

  public void addAfter(String key, Duration delay) {
    long due = loop.nanos() + delay.toNanos();
    Alarm set = alarms.get(key);
    if (set == null || due - set.due() < 0) {
      cancelDelayed(key);
      alarms.put(
          key,
          new Alarm(
              due,
              loop.after(
                  delay,
                  () -> {
                    alarms.remove(key);
                    add(key);
                  })));
    }
  }

  /** Forgets a later reconcile for an object that is gone. */
  public void cancelDelayed(String key) {
    Alarm set = alarms.remove(key);
    if (set != null) {
      set.timer().cancel();
    }
  }

  void open() {
    open = true;
    drainSoon();
  }

  void close() {
    open = false;
    List.copyOf(alarms.keySet()).forEach(this::cancelDelayed);
  }

  private void drainSoon() {
    if (open && !draining) {
      draining = true;
      loop.execute(this::drain);
    }
  }

  private void drain() {
    draining = false;
    for (int started = running; open && started < width && !ready.isEmpty(); started++) {
      String key = ready.iterator().next();
      ready.remove(key);
      busy.put(key, false);
      running++;
      Future.succeededFuture()
          .compose(start -> reconcile.apply(key).mapEmpty())
          .onComplete(result -> finished(key, result.failed() ? result.cause() : null));
    }
  }

  private void finished(String key, @Nullable Throwable failure) {
    running--;
    if (failure == null) {
      failures.remove(key);
    } else if (open) {
      if (failure instanceof ApiException || failure instanceof IOException) {
        LOG.debug("{} {}: {}", name, key, failure.getMessage());
      } else {
        LOG.error("{} {}", name, key, failure);
      }
      addAfter(key, BACKOFF.delay(failures.merge(key, 1, Integer::sum) - 1));
    }
    loop.after(
        REST,
        () -> {
          if (Boolean.TRUE.equals(busy.remove(key))) {
            add(key);
          }
        });
    if (!ready.isEmpty()) {
      drainSoon();
    }
  }
}
