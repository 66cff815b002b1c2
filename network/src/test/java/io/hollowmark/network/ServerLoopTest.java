package io.hollowmark.network;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Loop;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class ServerLoopTest {
  @AutoClose final Environment environment = new RealEnvironment();

  @Test
  void serverSharesItsThreadWithNoOtherLoop() {
    Thread server = thread(environment.newServerLoop());
    Set<Thread> others =
        Stream.generate(environment::newLoop)
            .limit(20)
            .map(ServerLoopTest::thread)
            .collect(toSet());
    assertThat(others).hasSize(environment.parallelism()).doesNotContain(server);
  }

  private static Thread thread(Loop loop) {
    return loop.await(() -> Future.succeededFuture(Thread.currentThread()));
  }
}
