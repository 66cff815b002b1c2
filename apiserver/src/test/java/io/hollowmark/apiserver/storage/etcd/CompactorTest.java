package io.hollowmark.apiserver.storage.etcd;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import io.hollowmark.apiserver.builtin.BuiltIn;
import io.hollowmark.network.RealEnvironment;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.FreePorts;
import io.hollowmark.runtime.loop.Loop;
import io.hollowmark.testkit.EtcdServer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CompactorTest {
  private static final Duration INTERVAL = Duration.ofMillis(20);

  @AutoClose private final Environment environment = new RealEnvironment();
  private final Loop loop = environment.newLoop();
  @AutoClose private EtcdServer etcd;

  @BeforeEach
  void start(@TempDir Path folder) {
    etcd = new EtcdServer(folder.resolve("etcd"), FreePorts::next);
  }

  @Test
  void etcdOfOurOwnIsCompactedUntilAnotherProgramWritesToIt() {
    etcd.control("put", "/hollowmark/other", "2");
    etcd.control("put", "/hollowmark/other", "3");
    etcd.control("compact", 3);
    try (EtcdStore store = open(false)) {
      await().atMost(Duration.ofMinutes(1)).until(() -> !holds(3));

      etcd.control("put", "/theirs", "5");
      etcd.control("put", "/theirs", "6");
      letItTry(store);

      assertThat(holds(5)).isTrue();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"only its key", "only its history"})
  void anotherProgramIsFoundByWhatItLeftAndIsCompactedOnlyOnRequest(String left) {
    etcd.control("put", "/theirs", "2");
    if (left.equals("only its key")) {
      etcd.control("put", "/hollowmark/other", "3");
      etcd.control("compact", 3);
    } else {
      etcd.control("del", "/theirs");
    }

    try (EtcdStore store = open(false)) {
      letItTry(store);
      assertThat(holds(3)).isTrue();
    }
    try (EtcdStore told = open(true)) {
      await().atMost(Duration.ofMinutes(1)).until(() -> !holds(3));
    }
  }

  private EtcdStore open(boolean evenIfShared) {
    return EtcdStore.open(
        new EtcdConfig(
            List.of(etcd.address()),
            List.of(),
            null,
            new EtcdConfig.Compaction(INTERVAL, evenIfShared)),
        loop,
        BuiltIn::selectable);
  }

  /** Many turns of the store's own loop, each long enough for etcd to answer. */
  private void letItTry(EtcdStore store) {
    for (int turn = 0; turn < 25; turn++) {
      loop.await(() -> store.catchUp().compose(current -> loop.sleep(INTERVAL)));
    }
  }

  private boolean holds(long revision) {
    Throwable refusal = catchThrowable(() -> etcd.control("get", "/theirs", "--rev", revision));
    if (refusal != null) {
      assertThat(refusal).hasMessageContaining("compacted");
    }
    return refusal == null;
  }
}
