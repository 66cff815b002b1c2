package io.hollowmark.scheduler;

import com.google.protobuf.ByteString;
import io.hollowmark.client.Call;
import io.hollowmark.client.Response;
import io.hollowmark.client.Transport;
import io.hollowmark.runtime.loop.Cancellable;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Loop;
import java.io.IOException;
import java.time.Duration;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Fails a tenth of all requests, half of them after the server has acted, and cuts each watch after
 * 5 s.
 */
final class FaultyTransport implements Transport {
  private static final Duration WATCH_LIFE = Duration.ofSeconds(5);

  final AtomicInteger failures = new AtomicInteger();
  final AtomicInteger podWatchesCut = new AtomicInteger();

  private final Transport real;
  private final Loop loop;
  private final SplittableRandom random = new SplittableRandom(1);

  FaultyTransport(Transport real, Loop loop) {
    this.real = real;
    this.loop = loop;
  }

  @Override
  public Future<Response> send(Call call) {
    if (!fails()) {
      return real.send(call);
    }
    Future<?> before = random.nextBoolean() ? real.send(call) : loop.sleep(Duration.ZERO);
    return before.transform(
        ended ->
            random.nextBoolean()
                ? Future.failedFuture(new IOException("injected"))
                : Future.succeededFuture(
                    new Response(500, ByteString.copyFromUtf8("injected"), null)));
  }

  @Override
  public Cancellable stream(Call call, Listener listener) {
    if (fails()) {
      return loop.after(Duration.ZERO, () -> listener.ended(new IOException("injected")));
    }
    Cancellable watch = real.stream(call, listener);
    Cancellable cut =
        loop.after(
            WATCH_LIFE,
            () -> {
              watch.cancel();
              if (call.resource().equals("pods")) {
                podWatchesCut.incrementAndGet();
              }
              listener.ended(new IOException("cut"));
            });
    return () -> {
      cut.cancel();
      watch.cancel();
    };
  }

  @Override
  public void close() {
    real.close();
  }

  private boolean fails() {
    boolean fails = random.nextInt(10) == 0;
    failures.addAndGet(fails ? 1 : 0);
    return fails;
  }
}
