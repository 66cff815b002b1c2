package io.hollowmark.runtime.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hollowmark.runtime.RandomStreams;
import io.hollowmark.runtime.loop.Cancellable;
import io.hollowmark.runtime.loop.Interrupted;
import io.hollowmark.runtime.loop.Promise;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.random.RandomGenerator;
import org.junit.jupiter.api.Test;

class SimulationTest {
  private final Simulation simulation = new Simulation(1, Duration.ZERO);
  private final SimulatedLoop loop = simulation.newLoop();

  @Test
  void tasksRunByTimeAndThenInTheOrderGivenUnlessCancelled() {
    record Task(long due, int number) {}
    RandomGenerator random = RandomStreams.of(7);
    List<Task> expected = new ArrayList<>();
    List<Task> ran = new ArrayList<>();
    List<Cancellable> unwanted = new ArrayList<>();
    for (int i = 0; i < 2000; i++) {
      int number = i;
      long due = random.nextInt(50);
      Cancellable timer =
          loop.after(Duration.ofNanos(due), () -> ran.add(new Task(loop.nanos(), number)));
      if (random.nextBoolean()) {
        unwanted.add(timer);
      } else {
        expected.add(new Task(due, number));
      }
    }
    unwanted.forEach(Cancellable::cancel);
    unwanted.forEach(Cancellable::cancel);
    loop.advance(Duration.ofSeconds(1));

    expected.sort(Comparator.comparingLong(Task::due));
    assertThat(ran).isEqualTo(expected);
  }

  @Test
  void awaitLetsJustAsMuchTimePassAsTheWorkNeeds() {
    loop.every(Duration.ofSeconds(7), () -> {});
    loop.await(() -> loop.sleep(Duration.ofDays(1)));
    assertThat(Duration.ofNanos(loop.nanos())).isEqualTo(Duration.ofDays(1));
  }

  @Test
  void workThatCanNeverEndIsAnError() {
    assertThatThrownBy(() -> loop.await(() -> Promise.promise().future()))
        .hasMessageContaining("never happen");
  }

  @Test
  void interruptEndsTheWait() {
    loop.after(Duration.ofHours(1), Thread.currentThread()::interrupt);
    assertThatThrownBy(() -> loop.await(() -> loop.sleep(Duration.ofDays(1))))
        .isInstanceOf(Interrupted.class);
  }

  @Test
  void randomStreamsFollowFromTheSeedAndTheirOwnNameAlone() {
    Simulation same = new Simulation(1, Duration.ZERO);
    same.random("other").nextLong();
    long first = simulation.random("uids").nextLong();

    assertThat(same.random("uids").nextLong()).isEqualTo(first);
    assertThat(simulation.random("uids").nextLong()).isNotEqualTo(first);
    assertThat(new Simulation(2, Duration.ZERO).random("uids").nextLong()).isNotEqualTo(first);
  }
}
