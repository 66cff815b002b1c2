package io.hollowmark.network;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.hollowmark.runtime.http.Connection;
import io.hollowmark.runtime.http.Exchange;
import io.hollowmark.runtime.http.TransportOptions;
import io.hollowmark.runtime.loop.Cancellable;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Loop;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpVersion;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@SuppressWarnings("deprecation") // Vert.x has no other way to choose what a GOAWAY says.
class HttpConnectionsTest {
  @AutoClose private final Front front = new Front();
  private final List<String> handled = new CopyOnWriteArrayList<>();

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void serverWithoutHttp2GetsAConnectionForEachRequestUnderWay(boolean alpn) {
    int port =
        front.serve(
            http1().setUseAlpn(alpn),
            request -> {
              if (request.path().equals("/watch")) {
                request.response().setChunked(true).write("event");
              } else {
                request.response().end(request.version().alpnName());
              }
            });
    Connection connection = front.connect(port);
    List<Front.Collected> watches = Stream.generate(Front.Collected::new).limit(5).toList();
    List<Exchange> open = new ArrayList<>();
    front.loop.run(
        () ->
            watches.forEach(
                watch -> open.add(connection.handle(Front.request("GET", "/watch"), watch))));
    await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> watches.stream().noneMatch(watch -> watch.received.isEmpty()));

    for (int i = 0; i < 10; i++) {
      assertThat(front.get(connection, "/").body()).isEqualTo("http/1.1");
    }
    assertThat(front.accepted.size()).isBetween(6, 7);

    assertThat(
            front.loop.await(
                () -> {
                  open.forEach(Exchange::cancel);
                  return Future.all(
                          Stream.generate(() -> Front.send(connection, "POST", "/"))
                              .limit(8)
                              .toList())
                      .map("all answered");
                }))
        .isEqualTo("all answered");
  }

  @Test
  void http1ConnectionThatTheServerClosesIsNotUsedAgain() {
    Connection connection =
        front.connect(
            front.serve(
                http1(),
                request ->
                    request
                        .response()
                        .putHeader("Connection", "close")
                        .end("ok")
                        .onComplete(sent -> request.connection().close())));

    assertThat(
            front
                .loop
                .await(
                    () ->
                        Front.send(connection, "POST", "/")
                            .compose(first -> Front.send(connection, "POST", "/"))
                            .compose(second -> Front.send(connection, "POST", "/")))
                .body())
        .isEqualTo("ok");
  }

  @Test
  void onlyAReadIsSentAgainWhenAKeptHttp1ConnectionDies() {
    Set<HttpConnection> used = new HashSet<>();
    Connection connection =
        front.connect(
            front.serve(
                http1(),
                request -> {
                  handled.add(request.path());
                  if (used.add(request.connection())) {
                    request.response().end("ok");
                  } else {
                    request.connection().close();
                  }
                }));
    front.get(connection, "/first");

    assertThat(front.get(connection, "/read").body()).isEqualTo("ok");
    assertThatThrownBy(
            () ->
                front.loop.await(
                    () ->
                        front
                            .loop
                            .sleep(Duration.ZERO)
                            .compose(released -> Front.send(connection, "POST", "/write"))))
        .hasMessageContaining("closed");
    assertThat(handled).containsOnlyOnce("/write");
  }

  @ParameterizedTest
  @ValueSource(strings = {"one GOAWAY", "two GOAWAYs", "REFUSED_STREAM"})
  void writeThatTheServerRefusedIsSentAgainWithItsBody(String refusal) {
    Connection connection =
        front.connect(
            front.serve(
                front.tls("127.0.0.1"),
                request -> {
                  handled.add(request.path());
                  if (handled.size() != 2) {
                    request.body().onSuccess(request.response()::end);
                  } else if (refusal.equals("REFUSED_STREAM")) {
                    request.response().reset(7);
                  } else {
                    if (refusal.equals("two GOAWAYs")) {
                      request.connection().goAway(0, Integer.MAX_VALUE);
                    }
                    request.connection().goAway(0, 1);
                  }
                }));
    front.get(connection, "/first");

    assertThat(front.loop.await(() -> Front.send(connection, "POST", "/write")).body())
        .isEqualTo("/write");
    assertThat(handled).containsExactly("/first", "/write", "/write");
  }

  @Test
  void writeThatTheServerMayHaveActedOnIsNotSentAgain() {
    Connection connection =
        front.connect(
            front.serve(
                front.tls("127.0.0.1"),
                request -> {
                  handled.add(request.path());
                  request.connection().goAway(0).shutdown(0, TimeUnit.SECONDS);
                }));

    assertThatThrownBy(() -> front.loop.await(() -> Front.send(connection, "POST", "/write")))
        .hasMessageContaining("closed");
    assertThat(handled).containsExactly("/write");
  }

  @Test
  void serverThatRefusesEverythingIsGivenUpOn() {
    Connection connection =
        front.connect(
            front.serve(
                front.tls("127.0.0.1"),
                request -> {
                  handled.add(request.path());
                  request.response().reset(7);
                }));

    assertThatThrownBy(() -> front.get(connection, "/")).hasMessageContaining("reset");
    assertThat(handled).hasSize(8);
  }

  @ParameterizedTest
  @CsvSource({"true, true", "false, true", "true, false"})
  void gzipIsAskedForAndUndoneUnlessItIsTurnedOff(boolean http2, boolean compression) {
    String list = IntStream.range(0, 1_500_000).mapToObj(Integer::toString).collect(joining(","));
    int port =
        front.serve(
            front.tls("127.0.0.1").setUseAlpn(http2).setCompressionSupported(true),
            request -> {
              handled.add("" + request.getHeader("accept-encoding"));
              request.response().end(request.path().equals("/large") ? list : "small");
            });
    Connection connection =
        front.environment.connect(
            front.endpoint("127.0.0.1", port, new TransportOptions(null, compression)), front.loop);

    assertThat(front.get(connection, "/large").body().equals(list)).isTrue();
    assertThat(front.get(connection, "/small").body()).isEqualTo("small");
    assertThat(handled).containsOnly(compression ? "gzip" : "null");
  }

  @Test
  void silentConnectionIsDropped45SecondsAfterItWasLastHeard() {
    List<Tunnel> tunnels = new CopyOnWriteArrayList<>();
    int port =
        front.serve(
            front.tls("127.0.0.1"),
            request -> {
              request.response().setChunked(true).write("event");
              if (!request.path().equals("/watch")) {
                request.response().end();
              }
            });
    int balancer =
        front
            .vertx
            .createNetServer()
            .connectHandler(caller -> tunnels.add(new Tunnel(front.vertx, caller, port)))
            .listen(0, "127.0.0.1")
            .await()
            .actualPort();
    HeldClock clock = new HeldClock(front.loop);
    Connection connection =
        front.environment.connect(
            front.endpoint("127.0.0.1", balancer, TransportOptions.DEFAULT), clock);
    Front.Collected watch = new Front.Collected();
    front.loop.run(() -> connection.handle(Front.request("GET", "/watch"), watch));
    front.get(connection, "/");
    // The server answers a ping before a later request, so the connection outlives its first
    // silence.
    clock.advance(Duration.ofSeconds(31));
    front.get(connection, "/");
    clock.advance(Duration.ofSeconds(20));
    front.get(connection, "/");

    tunnels.get(0).goSilent();
    clock.advance(Duration.ofSeconds(44));
    Future<Front.Answer> lost =
        front.loop.await(() -> Future.succeededFuture(Front.send(connection, "GET", "/")));
    clock.advance(Duration.ofSeconds(1));

    assertThatThrownBy(() -> front.loop.await(() -> lost)).hasMessageContaining("closed");
    assertThatThrownBy(() -> front.loop.await(watch.whole::future)).hasMessageContaining("closed");
    assertThat(front.get(connection, "/").body()).isEqualTo("event");
    assertThat(tunnels).hasSize(2);
  }

  private HttpServerOptions http1() {
    return front.tls("127.0.0.1").setAlpnVersions(List.of(HttpVersion.HTTP_1_1));
  }

  /** A real loop whose time moves only when the test moves it. */
  private static final class HeldClock implements Loop {
    private record Timer(long due, Runnable task) {}

    private final Loop real;
    private final List<Timer> timers = new ArrayList<>();
    private long nanos;

    HeldClock(Loop real) {
      this.real = real;
    }

    void advance(Duration time) {
      real.run(
          () -> {
            long end = nanos + time.toNanos();
            while (timers.stream().anyMatch(timer -> timer.due() <= end)) {
              Timer next = Collections.min(timers, Comparator.comparingLong(Timer::due));
              timers.remove(next);
              nanos = next.due();
              next.task().run();
            }
            nanos = end;
          });
    }

    @Override
    public Instant now() {
      return real.now();
    }

    @Override
    public long nanos() {
      return nanos;
    }

    @Override
    public Cancellable after(Duration delay, Runnable task) {
      Timer timer = new Timer(nanos + delay.toNanos(), task);
      timers.add(timer);
      return () -> timers.remove(timer);
    }

    @Override
    public <T> Future<T> offload(Supplier<T> work) {
      return real.offload(work);
    }

    @Override
    public void execute(Runnable task) {
      real.execute(task);
    }
  }
}
