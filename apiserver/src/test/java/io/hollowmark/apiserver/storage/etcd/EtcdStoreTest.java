package io.hollowmark.apiserver.storage.etcd;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.hollowmark.apiserver.builtin.BuiltIn;
import io.hollowmark.apiserver.storage.Entry;
import io.hollowmark.apiserver.storage.Store;
import io.hollowmark.apiserver.storage.StoreContract;
import io.hollowmark.apiserver.storage.WatchCache;
import io.hollowmark.client.ApiException;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.network.RealEnvironment;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.FreePorts;
import io.hollowmark.runtime.loop.CannotRun;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Loop;
import io.hollowmark.testkit.EtcdServer;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EtcdStoreTest extends StoreContract {
  private static final Duration PATIENCE = Duration.ofMinutes(1);
  private static final String KEY = "/hollowmark/v1/objects/pods/ns/";

  @TempDir Path folder;
  @AutoClose EtcdServer etcd;

  @Override
  protected Store open() {
    if (etcd == null) {
      etcd = new EtcdServer(folder.resolve("etcd"), FreePorts::next);
    }
    return EtcdStore.open(EtcdConfig.of(List.of(etcd.address())), loop, BuiltIn::selectable);
  }

  @Test
  void keysAndRevisionsAreAsDocumented() {
    Entry entry = write(store, null, pod("a", "n1"), false).orElseThrow();

    JsonNode stored = Json.parse(etcd.control("get", KEY + "a", "-w", "json")).at("/kvs/0");
    assertThat(stored.get("mod_revision").asLong()).isEqualTo(entry.revision());
    assertThat(Base64.getDecoder().decode(stored.get("value").asText()))
        .isEqualTo(pod("a", "n1").toByteArray());
    assertThat(etcd.control("get", "/hollowmark/format", "--print-value-only")).isEqualTo("1\n");
  }

  @Test
  void secondStoreSeesTheFirstsWritesOnceItHasCaughtUp() {
    Entry early = write(store, null, pod("a", "n1"), false).orElseThrow();
    try (Store other = open()) {
      List<String> heard = listen(other);
      write(store, null, pod("b", "n2"), false);
      write(store, early, pod("a", "last"), true);
      loop.await(other::catchUp);

      assertThat(heard).containsExactly("b on n2", "a on last removed");
      assertThat(shown(other, "b").selectable()).isEqualTo(shown(store, "b").selectable());
      assertThat(write(other, null, pod("b", "n3"), false)).isEmpty();
    }
  }

  @Test
  void loadsMoreThanOnePageFromACompactedEtcd() {
    loop.await(
        () ->
            Future.all(
                IntStream.range(0, 600)
                    .mapToObj(i -> store.write(PODS.write(null, pod("p" + i, "n"), false)))
                    .toList()));
    long revision = store.caches().revision();
    etcd.control("compact", revision);

    try (Store other = open()) {
      WatchCache pods = other.caches().of(PODS.storageName());
      assertThat(pods.size()).isEqualTo(600);
      assertThat(pods.remembers(revision)).isTrue();
      assertThat(pods.remembers(revision - 1)).isFalse();
    }
  }

  @Test
  void watchersGoOnWithoutAGapAfterEtcdRestarts() {
    List<String> heard = listen(store);
    write(store, null, pod("a", "n1"), false);

    etcd.close();
    assertThatThrownBy(() -> loop.await(store::catchUp))
        .matches(failure -> ApiException.code(failure) == 503);
    etcd.restart();
    try (Store other = open()) {
      write(other, null, pod("b", "n2"), false);
    }

    await()
        .atMost(PATIENCE)
        .untilAsserted(() -> assertThat(heard).containsExactly("a on n1", "b on n2"));
  }

  @Test
  void watchersHearOfAGapWhenWhatTheyMissedIsCompacted() {
    List<String> heard = listen(store);
    CompletableFuture<Void> compacted = new CompletableFuture<>();
    // While its loop is held, the store cannot follow the restarted etcd.
    loop.execute(compacted::join);
    try (Environment apart = new RealEnvironment()) {
      etcd.close();
      etcd.restart();
      Loop own = apart.newLoop();
      try (Store other =
          EtcdStore.open(EtcdConfig.of(List.of(etcd.address())), own, BuiltIn::selectable)) {
        own.await(() -> other.write(PODS.write(null, pod("a", "n"), false)));
        etcd.control(
            "compact",
            own.await(() -> other.write(PODS.write(null, pod("b", "n"), false)))
                .orElseThrow()
                .revision());
      }
    } finally {
      compacted.complete(null);
    }

    await().atMost(PATIENCE).until(() -> shown(store, "b") != null);
    assertThat(heard).containsExactly("gap");
    assertThat(shown(store, "a")).isNotNull();
  }

  @Test
  void deletionAtTheCompactedRevisionIsNotMissed() {
    Entry doomed = write(store, null, pod("a", "n"), false).orElseThrow();
    CompletableFuture<Void> compacted = new CompletableFuture<>();
    loop.execute(compacted::join);
    try (Environment apart = new RealEnvironment()) {
      etcd.close();
      etcd.restart();
      Loop own = apart.newLoop();
      try (Store other =
          EtcdStore.open(EtcdConfig.of(List.of(etcd.address())), own, BuiltIn::selectable)) {
        Entry last =
            own.await(() -> other.write(PODS.write(doomed, pod("a", "n"), true))).orElseThrow();
        etcd.control("compact", "--physical", last.revision());
      }
    } finally {
      compacted.complete(null);
    }

    await().atMost(PATIENCE).ignoreExceptions().untilAsserted(() -> loop.await(store::catchUp));
    assertThat(shown(store, "a")).isNull();
  }

  @Test
  void fullEtcdCanStillBeRead() throws IOException, InterruptedException {
    write(store, null, pod("a", "n"), false);
    HttpClient.newHttpClient()
        .send(
            HttpRequest.newBuilder(etcd.address().resolve("/v3/maintenance/alarm"))
                .version(HttpClient.Version.HTTP_1_1)
                .POST(BodyPublishers.ofString("{\"action\": \"ACTIVATE\", \"alarm\": \"NOSPACE\"}"))
                .build(),
            BodyHandlers.discarding());

    try (Store other = open()) {
      Entry entry = shown(other, "a");
      assertThat(entry).isNotNull();
      assertThatThrownBy(() -> write(other, entry, pod("a", "n"), true))
          .hasMessageContaining("database space exceeded");
    }
  }

  @Test
  void addressMayBeIpv6() {
    write(store, null, pod("a", "n"), false);
    URI mapped = URI.create("http://[::ffff:127.0.0.1]:" + etcd.address().getPort());

    try (Store other = EtcdStore.open(EtcdConfig.of(List.of(mapped)), loop, BuiltIn::selectable)) {
      assertThat(shown(other, "a")).isNotNull();
    }
  }

  @Test
  void keyDeletedByHandIsAGap() {
    write(store, null, pod("a", "n1"), false);
    List<String> heard = listen(store);

    etcd.control("del", KEY + "a");
    loop.await(store::catchUp);

    assertThat(heard).containsExactly("gap");
    assertThat(shown(store, "a")).isNull();
  }

  @Test
  void otherProgramsKeysAreLeftAlone() {
    List<String> heard = listen(store);
    etcd.control("put", "/registry/thing", "theirs");

    write(store, null, pod("a", "n1"), false);

    assertThat(heard).containsExactly("a on n1");
    assertThat(etcd.control("get", "/registry/thing", "--print-value-only")).isEqualTo("theirs\n");
  }

  @Test
  void refusesAnotherFormatAndNamesAValueThatIsNoObject() {
    etcd.control("put", KEY + "broken", "text");
    assertThatThrownBy(this::open)
        .isInstanceOf(CannotRun.class)
        .hasMessageContaining(KEY + "broken");

    etcd.control("put", "/hollowmark/format", "2");
    assertThatThrownBy(this::open).isInstanceOf(CannotRun.class).hasMessageContaining("format 2");
  }
}
