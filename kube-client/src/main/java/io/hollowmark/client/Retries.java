package io.hollowmark.client;

import com.google.protobuf.Message;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.runtime.Backoff;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Loop;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;

/** Repeats work that fails for a passing reason, so that one 500 does not end a command. */
public final class Retries {
  private static final Backoff BACKOFF =
      new Backoff(Duration.ofMillis(50), Duration.ofSeconds(2), 0);
  private static final int ATTEMPTS = 8;

  private Retries() {}

  /** Tries for about five seconds. The work must be safe to repeat. */
  public static <T> Future<T> patiently(Loop loop, Supplier<Future<T>> work) {
    return attempt(loop, work, 0);
  }

  /** The objects of several servers together, each listed patiently. */
  public static <T extends Message> Future<List<T>> listOnEach(
      List<ApiClient> servers, Kind<T> kind, Query query) {
    List<Future<List<T>>> lists =
        servers.stream()
            .map(server -> patiently(server.loop(), () -> server.list(kind, query)))
            .toList();
    return Future.all(lists)
        .map(done -> lists.stream().flatMap(list -> list.result().stream()).toList());
  }

  private static <T> Future<T> attempt(Loop loop, Supplier<Future<T>> work, int failures) {
    return work.get()
        .recover(
            failure ->
                ApiException.temporary(failure) && failures + 1 < ATTEMPTS
                    ? loop.sleep(BACKOFF.delay(failures))
                        .compose(due -> attempt(loop, work, failures + 1))
                    : Future.failedFuture(failure));
  }
}
