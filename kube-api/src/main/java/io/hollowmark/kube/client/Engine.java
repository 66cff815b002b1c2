package io.hollowmark.kube.client;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import com.google.common.collect.Iterators;
import io.hollowmark.kube.config.ClusterAccess;
import io.hollowmark.kube.time.Loop;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.netty.channel.EventLoop;
import io.vertx.core.ThreadingModel;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.http.Http2Settings;
import io.vertx.core.http.HttpClientAgent;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpVersion;
import io.vertx.core.internal.VertxInternal;
import io.vertx.core.net.JdkSSLEngineOptions;
import io.vertx.core.net.OpenSSLEngineOptions;
import io.vertx.core.net.SSLEngineOptions;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** The few event loops of a process, and the network that they share. Safe for any thread. */
public final class Engine implements AutoCloseable {
  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(2);
  private static final int STREAM_WINDOW_BYTES = 4 << 20;

  /**
   * What a peer may keep of earlier headers. Few repeat, and the usual 4 KB cost 26 KB of heap a
   * node.
   */
  public static final int HEADER_TABLE_BYTES = 1024;

  private final Vertx vertx;
  private final HttpClientAgent agent;
  private final Iterator<EventLoop> shared;
  private final Iterator<EventLoop> serving;
  private final int threads = Math.min(8, Runtime.getRuntime().availableProcessors());
  private final PrometheusMeterRegistry metrics =
      new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);

  private volatile @Nullable TrafficObserver observer;

  public Engine() {
    // The system's resolver, as kubectl uses, and no cache folder on disk.
    System.setProperty("vertx.disableDnsResolver", "true");
    VertxOptions options =
        new VertxOptions()
            .setPreferNativeTransport(true)
            .setEventLoopPoolSize(2 * threads)
            .setBlockedThreadCheckInterval(Duration.ofHours(1).toMillis())
            .setUseDaemonThread(true);
    options.getFileSystemOptions().setClassPathResolvingEnabled(false).setFileCachingEnabled(false);
    vertx = Vertx.vertx(options);
    List<EventLoop> all =
        ImmutableList.copyOf(
            Iterables.filter(((VertxInternal) vertx).nettyEventLoopGroup(), EventLoop.class));
    shared = Iterators.cycle(all.subList(0, threads));
    serving = Iterators.cycle(all.subList(threads, all.size()));
    agent =
        vertx.createHttpClient(
            new HttpClientOptions()
                .setProtocolVersion(HttpVersion.HTTP_2)
                .setUseAlpn(true)
                .setSslEngineOptions(tlsEngine())
                .setHttp2KeepAliveTimeout(0)
                .setInitialSettings(
                    new Http2Settings()
                        .setInitialWindowSize(STREAM_WINDOW_BYTES)
                        .setHeaderTableSize(HEADER_TABLE_BYTES)
                        .setPushEnabled(false)));
  }

  /** BoringSSL where it loads, else the JDK's TLS. */
  public static SSLEngineOptions tlsEngine() {
    return OpenSSLEngineOptions.isAvailable()
        ? new OpenSSLEngineOptions()
        : new JdkSSLEngineOptions();
  }

  public Vertx vertx() {
    return vertx;
  }

  /** How many loops run in parallel. More loops than this share threads. */
  public int threads() {
    return threads;
  }

  /** What {@code --metrics-port} serves. */
  public PrometheusMeterRegistry metrics() {
    return metrics;
  }

  /** Returns a loop on the next thread in turn. Servers and clients made on it stay on it. */
  public Loop newLoop() {
    return loopOn(shared);
  }

  /**
   * Returns a loop on a thread that only servers use: one server works about as hard as all of its
   * clients together.
   */
  public Loop newServerLoop() {
    return loopOn(serving);
  }

  /** Returns a transport with connections of its own, which it dials at first use. */
  public Transport connect(ClusterAccess access, Loop loop, String userAgent) {
    return new HttpTransport(tunnel(access, loop), access, loop, userAgent, this::finished);
  }

  /** Returns a way to pass other callers' requests on, with connections of its own. */
  public Tunnel tunnel(ClusterAccess access, Loop loop) {
    return new Tunnel(new Connections(agent, access, loop), access, loop);
  }

  /** Tells the observer, in place of any earlier one, of the requests of every client. */
  public void observe(@Nullable TrafficObserver other) {
    observer = other;
  }

  /** A client with its own loop and connection, and no rate limit. */
  public ApiClient client(ClusterAccess access, String userAgent) {
    Loop loop = newLoop();
    return new ApiClient(connect(access, loop, userAgent), loop);
  }

  @Override
  public void close() {
    try {
      vertx.close().await(CLOSE_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
    } catch (TimeoutException e) {
      LoggerFactory.getLogger(Engine.class).debug("connections were still closing", e);
    }
  }

  private synchronized Loop loopOn(Iterator<EventLoop> turns) {
    return new VertxLoop(
        ((VertxInternal) vertx)
            .contextBuilder()
            .withThreadingModel(ThreadingModel.EVENT_LOOP)
            .withEventLoop(turns.next())
            .build());
  }

  private void finished(String caller, Call call, long nanos) {
    TrafficObserver current = observer;
    if (current != null) {
      current.finished(caller, call, nanos);
    }
  }
}
