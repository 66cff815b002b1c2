package io.hollowmark.network;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.kube.time.Loop;
import io.hollowmark.runtime.Environment;
import io.vertx.core.Future;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class ServerLoopTest {
  @AutoClose final Environment engine = new RealEnvironment();

  @Test
  void serverSharesItsThreadWithNoOtherLoop() {
    Thread server = thread(engine.newServerLoop());
    Set<Thread> others =
        Stream.generate(engine::newLoop).limit(20).map(ServerLoopTest::thread).collect(toSet());
    assertThat(others).hasSize(engine.parallelism()).doesNotContain(server);
  }

  private static Thread thread(Loop loop) {
    return loop.await(() -> Future.succeededFuture(Thread.currentThread()));
  }
}
