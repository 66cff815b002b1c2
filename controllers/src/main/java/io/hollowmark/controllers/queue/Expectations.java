package io.hollowmark.controllers.queue;

import io.hollowmark.runtime.loop.Cancellable;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Loop;
import io.hollowmark.runtime.loop.Promise;
import java.time.Duration;

/** Limits how long a controller waits for an informer to show one of its own writes. */
final class Expectations {
  private static final Duration TIMEOUT = Duration.ofMinutes(5);

  private Expectations() {}

  /** Succeeds once the write is observed, or after five minutes. */
  static Future<Void> observedOrExpired(Loop loop, Future<Void> observed) {
    if (observed.isComplete()) {
      return Future.succeededFuture();
    }
    Promise<Void> done = Promise.promise();
    Cancellable expiry = loop.after(TIMEOUT, done::tryComplete);
    observed.onComplete(
        result -> {
          expiry.cancel();
          done.tryComplete();
        });
    return done.future();
  }
}
