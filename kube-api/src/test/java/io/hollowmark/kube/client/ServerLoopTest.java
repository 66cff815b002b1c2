package io.hollowmark.kube.client;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.kube.time.Loop;
import io.vertx.core.Future;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class ServerLoopTest {
  @AutoClose final Engine engine = new Engine();

  @Test
  void serverSharesItsThreadWithNoOtherLoop() {
    Thread server = thread(engine.newServerLoop());
    Set<Thread> others =
        Stream.generate(engine::newLoop).limit(20).map(ServerLoopTest::thread).collect(toSet());
    assertThat(others).hasSize(engine.threads()).doesNotContain(server);
  }

  private static Thread thread(Loop loop) {
    return loop.await(() -> Future.succeededFuture(Thread.currentThread()));
  }
}
