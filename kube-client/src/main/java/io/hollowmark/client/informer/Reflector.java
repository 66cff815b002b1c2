package io.hollowmark.client.informer;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableSet;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.Message;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.ApiException;
import io.hollowmark.client.Call;
import io.hollowmark.client.Call.Verb;
import io.hollowmark.client.Query;
import io.hollowmark.client.Transport;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.time.GoDuration;
import io.hollowmark.kube.wire.Envelope;
import io.hollowmark.kube.wire.WatchFrames;
import io.hollowmark.runtime.Backoff;
import io.hollowmark.runtime.http.Payload;
import io.hollowmark.runtime.loop.Cancellable;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.UnaryOperator;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Lists, then watches, for as long as it runs, with client-go's requests and pacing. It resumes
 * from the last event or bookmark, and lists again when the server no longer has that version.
 * Confined to its client's loop.
 */
public final class Reflector<T extends Message> {
  /** Where the objects go. */
  public interface Sink<T> {
    /**
     * Sees each object of a list as it is decoded, and returns what {@link #replace} needs of it,
     * so that a large list is never held whole. The list may yet fail.
     */
    default T listed(T object) {
      return object;
    }

    /** These are all the objects now: any other is gone. */
    void replace(List<T> objects);

    void put(T object);

    /** The object may be whole, whatever part of the others is kept. */
    void remove(T object);

    /** The sink has now heard of every change up to this resource version. */
    default void reached(String version) {}

    /** A list failed, and will be tried again. */
    default void listFailed(Throwable cause) {}
  }

  private static final Logger LOG = LoggerFactory.getLogger(Reflector.class);
  private static final Backoff BACKOFF =
      new Backoff(Duration.ofMillis(800), Duration.ofSeconds(30), 1.0);
  private static final long CALM_NANOS = Duration.ofMinutes(2).toNanos();
  private static final long SHORT_WATCH_NANOS = Duration.ofSeconds(1).toNanos();
  private static final Duration SERVER_GRACE = Duration.ofSeconds(30);

  private final ApiClient client;
  private final Kind<T> kind;
  private final Query query;
  private final Sink<T> sink;
  private final RandomGenerator random;
  private Duration shortestWatch = Duration.ofMinutes(5);
  private boolean repeatTimeout = true;
  private boolean current;

  private UnaryOperator<T> trim = UnaryOperator.identity();

  /** "0" before the first list, and empty when only a current list will do. */
  private String version = "0";

  private Cancellable pending = Cancellable.NOTHING;
  private int failures;
  private long lastFailure;
  private boolean stopped;

  public Reflector(
      ApiClient client, Kind<T> kind, Query query, Sink<T> sink, RandomGenerator random) {
    this.client = client;
    this.kind = kind;
    this.query = query;
    this.sink = sink;
    this.random = random;
  }

  /** Each watch lasts from this long to twice as long, and may repeat that as {@code timeout}. */
  @CanIgnoreReturnValue
  public Reflector<T> watchingFor(Duration shortest, boolean withTimeoutParameter) {
    shortestWatch = shortest;
    repeatTimeout = withTimeoutParameter;
    return this;
  }

  /** Cuts each object down as it is decoded, so that a large list is never held whole. */
  @CanIgnoreReturnValue
  public Reflector<T> keeping(UnaryOperator<T> part) {
    trim = part;

    return this;
  }

  /**
   * Every list is then read in pages from the server's present state, never from a cache that may
   * lag.
   */
  @CanIgnoreReturnValue
  public Reflector<T> listingCurrent() {
    current = true;
    return this;
  }

  public void start() {
    list();
  }

  public void stop() {
    stopped = true;
    pending.cancel();
  }

  private void list() {
    if (current) {
      version = "";
    }
    boolean paged = version.equals("0") || version.isEmpty();
    Call call =
        query
            .call(Verb.LIST, kind)
            .param("limit", paged ? "500" : "")
            .param("resourceVersion", version);
    List<T> objects = new ArrayList<>();
    client
        .pages(kind, query, call, object -> objects.add(sink.listed(trim.apply(object))))
        .onComplete(
            result -> {
              if (stopped) {
                return;
              }
              if (result.succeeded()) {
                version = result.result();
                watch();
                sink.replace(objects);
                sink.reached(version);
              } else if (!version.isEmpty()
                  && ImmutableSet.of(410, 504).contains(ApiException.code(result.cause()))) {
                version = ""; // Too old or too new for this server.
                list();
              } else {
                later(this::list, result.cause());
                sink.listFailed(result.cause());
              }
            });
  }

  private void watch() {
    Duration length = Duration.ofSeconds(Backoff.jittered(shortestWatch, 1.0, random).toSeconds());
    Call call =
        query
            .call(Verb.WATCH, kind)
            .param("allowWatchBookmarks", "true")
            .param("resourceVersion", version)
            .param("timeout", repeatTimeout ? GoDuration.format(length) : "")
            .param("timeoutSeconds", Long.toString(length.toSeconds()))
            .param("watch", "true")
            .deadline(length.plus(SERVER_GRACE));
    pending = client.transport().stream(call, new Watch());
  }

  private void later(Runnable retry, Throwable cause) {
    LOG.debug("list or watch of {} failed: {}", kind.plural(), cause.getMessage());
    long now = client.loop().nanos();
    if (now - lastFailure > CALM_NANOS) {
      failures = 0;
    }
    lastFailure = now;
    pending = client.loop().after(BACKOFF.delay(failures++, random), retry);
  }

  private final class Watch implements Transport.Listener {
    private final long started = client.loop().nanos();
    private @Nullable WatchFrames frames;
    private boolean eventful;
    private boolean abandoned;

    @Override
    public void opened(boolean protobuf) {
      frames = new WatchFrames(protobuf);
    }

    @Override
    public void received(Payload chunk) {
      if (chunk.value() instanceof WatchFrames.Decoded event) {
        // A bookmark has only metadata, and some watchers want no more.
        Message object = event.object();
        deliver(
            event.type(),
            kind.holds(object)
                ? kind.cast(object)
                : ObjectMetas.with(kind.prototype(), ObjectMetas.of(object)));
        return;
      }
      try {
        requireNonNull(frames).feed(chunk.bytes(), this::decode);
      } catch (BadInput unreadable) {
        abandon(unreadable);
      }
    }

    @Override
    public void ended(@Nullable Throwable failure) {
      if (frames != null && (eventful || client.loop().nanos() - started >= SHORT_WATCH_NANOS)) {
        if (failure == null) {
          failures = 0;
        }
        watch();
      } else if (failure == null
          || failure instanceof IOException
          || ApiException.code(failure) == 429) {
        later(
            Reflector.this::watch,
            Objects.requireNonNullElseGet(
                failure, () -> new IOException("the watch ended at once")));
      } else {
        later(Reflector.this::list, failure);
      }
    }

    private void decode(WatchFrames.Frame frame) {
      if (frame.type().equals("ERROR")) {
        abandon(new ApiException(Envelope.decode(Kinds.STATUS, frame.object())));
        return;
      }
      deliver(frame.type(), Envelope.decode(kind, frame.object()));
    }

    private void deliver(String type, T object) {
      if (stopped || abandoned) {
        return;
      }
      version = ObjectMetas.of(object).getResourceVersion();
      eventful = true;
      try {
        switch (type) {
          case "ADDED", "MODIFIED" -> sink.put(trim.apply(object));
          case "DELETED" -> sink.remove(object);
          default -> {} // A bookmark only moves the version.
        }
      } catch (RuntimeException e) {
        // One object that its reader chokes on must not cost the events behind it.
        LOG.error("cannot handle {} {}", kind, ObjectMetas.key(object), e);
      }
      sink.reached(version);
    }

    private void abandon(Throwable cause) {
      if (!stopped && !abandoned) {
        abandoned = true;
        pending.cancel();
        later(Reflector.this::list, cause);
      }
    }
  }
}
