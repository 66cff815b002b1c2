package io.hollowmark.conformance.apiserver;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Iterables;
import io.hollowmark.apiserver.request.Reply;
import io.hollowmark.conformance.apiserver.JsonClient.Answer;
import io.hollowmark.kube.patch.MergePatch;
import io.hollowmark.kube.patch.PatchType;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.runtime.FreePorts;
import io.hollowmark.runtime.Teardown;
import io.hollowmark.testkit.EtcdServer;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs {@code hollow apiserver} processes on one real etcd, races them, and kills them. */
class SharedEtcdTest {
  private static final String MAPS = "/api/v1/namespaces/default/configmaps";
  private static final String SERVICES = "/api/v1/namespaces/default/services";

  @TempDir Path folder;
  @AutoClose final Teardown teardown = new Teardown();

  @AutoClose("shutdownNow")
  final ExecutorService threads = Executors.newCachedThreadPool();

  private final List<Integer> ports = List.of(FreePorts.next(), FreePorts.next());
  private final Map<String, Long> acknowledged = new ConcurrentHashMap<>();
  private final AtomicLong names = new AtomicLong();
  private volatile boolean writing = true;
  private EtcdServer etcd;

  /** What a watcher heard between one list and the next 410. */
  private record Stretch(long listedAt, List<Long> revisions) {
    long reached() {
      return revisions.isEmpty() ? listedAt : revisions.get(revisions.size() - 1);
    }
  }

  @BeforeEach
  void startEtcd() {
    etcd = teardown.add(new EtcdServer(folder.resolve("etcd"), FreePorts::next));
  }

  @Test
  void killingTheServerOrEtcdLosesNoAcknowledgedWriteAndSkipsNoEvent() throws Exception {
    Served server = start(0);
    JsonClient client = server.client();
    List<Stretch> stretches = new CopyOnWriteArrayList<>();
    Future<?> watcher = threads.submit(() -> follow(client, stretches));
    await().atMost(Served.PATIENCE).until(() -> !stretches.isEmpty());
    List<Future<?>> writers =
        IntStream.range(0, 4)
            .<Future<?>>mapToObj(i -> threads.submit(() -> write(client)))
            .toList();

    awaitMoreWrites();
    etcd.close();
    etcd.restart();
    awaitMoreWrites();
    server.close();
    start(0);
    awaitMoreWrites();
    writing = false;
    for (Future<?> writer : writers) {
      writer.get();
    }

    Map<String, Long> stored =
        client
            .get(MAPS)
            .body()
            .get("items")
            .valueStream()
            .collect(toMap(item -> item.at("/metadata/name").asText(), SharedEtcdTest::revision));
    assertThat(stored).containsAllEntriesOf(acknowledged);
    NavigableSet<Long> happened = new TreeSet<>(stored.values());
    await()
        .atMost(Served.PATIENCE)
        .until(() -> watcher.isDone() || Iterables.getLast(stretches).reached() >= happened.last());
    assertThat(watcher).isNotDone();
    assertThat(stretches.get(0).revisions).isNotEmpty();
    for (Stretch stretch : stretches) {
      assertThat(stretch.revisions)
          .containsExactlyElementsOf(
              happened.subSet(stretch.listedAt, false, stretch.reached(), true));
    }
  }

  @Test
  void twoServersNeverBothWinAWriteOrAnAddress() throws Exception {
    Future<Served> second = threads.submit(() -> start(1));
    List<JsonClient> servers = List.of(start(0).client(), second.get().client());
    for (int round = 1; round <= 20; round++) {
      String name = "raced-" + round;
      assertThat(race(servers, (client, i) -> client.post(MAPS, named(name))))
          .containsExactly(201, 409);

      JsonNode read = servers.get(round % 2).get(MAPS + "/" + name).body();
      assertThat(
              race(
                  servers,
                  (client, i) ->
                      client.send(
                          "PUT",
                          MAPS + "/" + name,
                          Reply.JSON,
                          MergePatch.apply(read, Json.parse("{\"data\":{\"by\":\"" + i + "\"}}")))))
          .containsExactly(200, 409);

      assertThat(
              race(
                  servers,
                  (client, i) ->
                      client.send(
                          "PATCH",
                          MAPS + "/" + name,
                          PatchType.MERGE.contentType(),
                          Json.parse("{\"data\":{\"k" + i + "\":\"v\"}}"))))
          .containsExactly(200, 200);
      assertThat(servers.get(0).get(MAPS + "/" + name).body().get("data").fieldNames())
          .toIterable()
          .containsExactly("by", "k0", "k1");

      String address = "10.96.0." + (round + 1);
      assertThat(
              race(
                  servers,
                  (client, i) -> client.post(SERVICES, service(name + "-asks-" + i, address))))
          .containsExactly(201, 422);
      assertThat(
              race(
                  servers, (client, i) -> client.post(SERVICES, service(name + "-draws-" + i, ""))))
          .containsExactly(201, 201);
    }
    assertThat(servers.get(1).get(SERVICES).body().findValuesAsText("clusterIP"))
        .hasSize(1 + 20 * 3)
        .doesNotHaveDuplicates();
  }

  private Served start(int number) {
    Served server =
        Served.start(
            folder,
            "apiserver",
            "--etcd-servers",
            etcd.address(),
            "--cert-dir",
            folder.resolve("certs"),
            "--secure-port",
            ports.get(number));
    synchronized (teardown) {
      return teardown.add(server);
    }
  }

  /** The status codes, lowest first, of one request to each server at once. */
  private static List<Integer> race(
      List<JsonClient> servers, BiFunction<JsonClient, Integer, Answer> request) {
    List<CompletableFuture<Answer>> answers =
        IntStream.range(0, servers.size())
            .mapToObj(
                i ->
                    CompletableFuture.supplyAsync(
                        () -> request.apply(servers.get(i), i), task -> new Thread(task).start()))
            .toList();
    return answers.stream().map(answer -> answer.join().code()).sorted().toList();
  }

  private void awaitMoreWrites() {
    int wanted = acknowledged.size() + 100;
    await().atMost(Served.PATIENCE).until(() -> acknowledged.size() >= wanted);
  }

  private void write(JsonClient client) {
    while (writing) {
      await()
          .pollInSameThread()
          .pollDelay(Duration.ZERO)
          .atMost(Served.PATIENCE)
          .ignoreException(CompletionException.class)
          .until(
              () -> {
                String name = "map-" + names.incrementAndGet();
                Answer answer = client.post(MAPS, named(name));
                if (answer.ok()) {
                  acknowledged.put(name, revision(answer.body()));
                }
                return answer.ok();
              });
    }
  }

  /**
   * Does as an informer does, until it is interrupted: resumes after a break, and lists again after
   * a 410.
   */
  private static void follow(JsonClient client, List<Stretch> stretches) {
    AtomicBoolean expired = new AtomicBoolean(true);
    await()
        .pollInSameThread()
        .forever()
        .ignoreExceptionsMatching(
            away -> away instanceof CompletionException || away instanceof UncheckedIOException)
        .until(
            () -> {
              if (expired.get()) {
                Answer list = client.get(MAPS + "?limit=1");
                if (!list.ok()) {
                  return false;
                }
                stretches.add(new Stretch(revision(list.body()), new CopyOnWriteArrayList<>()));
                expired.set(false);
              }
              Stretch stretch = Iterables.getLast(stretches);
              client
                  .watch(MAPS + "?watch=true&resourceVersion=" + stretch.reached())
                  .forEach(
                      event -> {
                        if (event.path("type").asText().equals("ADDED")) {
                          stretch.revisions.add(revision(event.get("object")));
                        }
                        expired.set(event.at("/object/code").asInt() == 410);
                      });
              return false;
            });
  }

  private static long revision(JsonNode object) {
    return object.at("/metadata/resourceVersion").asLong();
  }

  private static ObjectNode named(String name) {
    return Json.object().set("metadata", Json.object().put("name", name));
  }

  private static JsonNode service(String name, String address) {
    ObjectNode service = named(name);
    service
        .putObject("spec")
        .put("clusterIP", address)
        .putArray("ports")
        .addObject()
        .put("port", 80);
    return service;
  }
}
