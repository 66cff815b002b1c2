package io.hollowmark.controllers.queue;

import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.client.ApiException;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Promise;
import io.hollowmark.runtime.simulation.SimulatedLoop;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class WorkQueueTest {
  private final SimulatedLoop loop = new SimulatedLoop();
  private final WorkQueues queues = new WorkQueues(loop);
  private final List<String> runs = new ArrayList<>();
  private final long start = loop.nanos();
  private WorkQueue queue;

  @Test
  void workersLimitTheReconcilesAtOnce() {
    open(QueueOptions.of("test", 2), key -> loop.sleep(Duration.ofSeconds(1)));
    List.of("a", "b", "c").forEach(queue::add);
    loop.advance(Duration.ofSeconds(5));
    assertThat(runs).containsExactly("a@0", "b@0", "c@1000");
  }

  @Test
  void changesDuringAReconcileShareTheNextWhichStartsAtOnce() {
    open(QueueOptions.of("test", 2), key -> loop.sleep(Duration.ofSeconds(1)));
    queue.add("a");
    loop.advance(Duration.ofMillis(10));
    queue.add("a");
    queue.add("a");
    loop.advance(Duration.ofSeconds(5));
    assertThat(runs).containsExactly("a@0", "a@1000");
  }

  @Test
  void backoffDoublesFromFiveMilliseconds() {
    open(QueueOptions.of("test", 1), key -> refused());
    queue.add("a");
    loop.advance(Duration.ofMillis(40));
    assertThat(runs).containsExactly("a@0", "a@5", "a@15", "a@35");
  }

  @Test
  void retriesOfAllKeysShareTenASecondAfterABurstOfAHundred() {
    Set<String> failed = new LinkedHashSet<>();
    open(QueueOptions.of("test", 5), key -> failed.add(key) ? refused() : Future.succeededFuture());
    IntStream.range(0, 200).forEach(key -> queue.add("key-" + key));
    loop.advance(Duration.ofMillis(3050));
    assertThat(runs).hasSize(200 + 100 + 30);
  }

  @Test
  void earliestDelayWinsAndTheOtherIsDropped() {
    open(QueueOptions.of("test", 1), key -> Future.succeededFuture());
    queue.addAfter("a", Duration.ofSeconds(2));
    queue.addAfter("a", Duration.ofSeconds(1));
    queue.addAfter("a", Duration.ofSeconds(3));
    loop.advance(Duration.ofSeconds(5));
    assertThat(runs).containsExactly("a@1000");
  }

  @Test
  void expectationHoldsItsKeyButNoWorkerAndExpiresAfterFiveMinutes() {
    open(
        QueueOptions.of("test", 1),
        key -> {
          queue.expect(
              key,
              key.equals("lost")
                  ? Promise.<Void>promise().future()
                  : loop.sleep(Duration.ofSeconds(1)));
          return Future.succeededFuture();
        });
    List.of("lost", "late").forEach(queue::add);
    loop.advance(Duration.ofMillis(10));
    List.of("lost", "late").forEach(queue::add);
    loop.advance(Duration.ofMinutes(6));
    assertThat(runs).containsExactly("lost@0", "late@0", "late@1000", "lost@300000");
  }

  private void open(QueueOptions options, Reconciler<String> reconciler) {
    queue =
        queues.create(
            options,
            key -> {
              runs.add(key + "@" + Duration.ofNanos(loop.nanos() - start).toMillis());
              return reconciler.reconcile(key);
            });
    queues.open();
  }

  private static Future<?> refused() {
    return Future.failedFuture(new ApiException(500, "InternalError", "refused"));
  }
}
