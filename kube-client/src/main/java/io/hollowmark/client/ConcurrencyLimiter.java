package io.hollowmark.client;

import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Promise;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.Supplier;

/**
 * Lets only so many pieces of work be under way at once; the rest wait in order. Confined to its
 * loop.
 */
public final class ConcurrencyLimiter {
  private final Queue<Runnable> waiting = new ArrayDeque<>();
  private int free;
  private boolean admitting;

  public ConcurrencyLimiter(int size) {
    free = size;
  }

  /** The work must answer on the loop. */
  public <T> Future<T> run(Supplier<Future<T>> work) {
    Promise<T> result = Promise.promise();
    waiting.add(
        () ->
            Future.succeededFuture()
                .compose(turn -> work.get())
                .onComplete(
                    outcome -> {
                      result.handle(outcome);
                      free++;
                      admit();
                    }));
    admit();
    return result.future();
  }

  /** A loop, since work that ends at once would otherwise deepen the stack. */
  private void admit() {
    if (admitting) {
      return;
    }
    admitting = true;
    while (free > 0 && !waiting.isEmpty()) {
      free--;
      waiting.remove().run();
    }
    admitting = false;
  }
}
