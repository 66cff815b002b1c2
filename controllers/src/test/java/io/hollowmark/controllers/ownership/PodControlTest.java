package io.hollowmark.controllers.ownership;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.LinkedHashMultiset;
import com.google.common.collect.Multiset;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.simulation.SimulatedLoop;
import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PodControlTest {
  @Test
  void batchesDoubleAndEndAfterTheOneWithAFailure() {
    SimulatedLoop loop = new SimulatedLoop();
    Multiset<Long> batches = LinkedHashMultiset.create();
    Future<Void> done =
        PodControl.slowStart(
            IntStream.range(0, 100).boxed().toList(),
            item -> {
              batches.add(Duration.ofNanos(loop.nanos()).toSeconds());
              return loop.sleep(Duration.ofSeconds(1))
                  .compose(
                      slept ->
                          item == 9 ? Future.failedFuture("refused") : Future.succeededFuture());
            });
    loop.advance(Duration.ofMinutes(1));
    assertThat(batches.entrySet()).extracting(Multiset.Entry::getCount).containsExactly(1, 2, 4, 8);
    assertThat(done.cause()).hasMessage("refused");
  }
}
