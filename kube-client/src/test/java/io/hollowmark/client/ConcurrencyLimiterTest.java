package io.hollowmark.client;

import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Promise;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ConcurrencyLimiterTest {
  @Test
  void workWaitsInOrderAndAFailureFreesItsPlace() {
    ConcurrencyLimiter limiter = new ConcurrencyLimiter(1);
    Promise<Integer> first = Promise.promise();
    List<Integer> started = new ArrayList<>();
    Future<Integer> failing = limiter.run(first::future);
    // So many that a recursion would overflow the stack.
    List<Integer> all = IntStream.range(0, 20_000).boxed().toList();
    all.forEach(number -> limiter.run(() -> Future.succeededFuture(started.add(number))));
    assertThat(started).isEmpty();

    first.fail(new IOException("refused"));

    assertThat(failing.cause()).hasMessage("refused");
    assertThat(started).isEqualTo(all);
  }
}
