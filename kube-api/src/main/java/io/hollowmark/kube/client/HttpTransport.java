package io.hollowmark.kube.client;

import com.google.common.base.Throwables;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import io.hollowmark.kube.config.ClusterAccess;
import io.hollowmark.kube.config.Credentials;
import io.hollowmark.kube.time.Cancellable;
import io.hollowmark.kube.time.GoDuration;
import io.hollowmark.kube.time.Loop;
import io.hollowmark.kube.wire.Envelope;
import io.vertx.core.Future;
import io.vertx.core.MultiMap;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientAgent;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.internal.buffer.BufferInternal;
import java.io.IOException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Carries calls over HTTP/2 and TLS. Confined to its loop. */
final class HttpTransport implements Transport {
  private static final long CANCEL = 8;

  private final Connections connections;
  private final ClusterAccess access;
  private final Loop loop;
  private final String userAgent;
  private final String caller;
  private final String pathPrefix;
  private final TrafficObserver observer;

  HttpTransport(
      HttpClientAgent agent,
      ClusterAccess access,
      Loop loop,
      String userAgent,
      TrafficObserver observer) {
    this.connections = new Connections(agent, access, loop);
    this.access = access;
    this.loop = loop;
    this.userAgent = userAgent;
    this.caller = userAgent.split("[/ ]", 2)[0];
    this.observer = observer;
    this.pathPrefix = access.pathPrefix();
  }

  @Override
  public Future<Response> send(Call call) {
    Promise<Response> answer = Promise.promise();
    long start = loop.nanos();
    new Exchange(call) {
      @Override
      void answered(HttpClientResponse response) {
        readWhole(
            response,
            whole -> {
              observer.finished(caller, call, loop.nanos() - start);
              answer.complete(whole);
            });
      }

      @Override
      void failed(Throwable cause) {
        observer.finished(caller, call, loop.nanos() - start);
        answer.fail(cause);
      }
    }.start();
    return answer.future();
  }

  @Override
  public Cancellable stream(Call call, Listener listener) {
    Exchange exchange =
        new Exchange(call) {
          @Override
          void answered(HttpClientResponse response) {
            if (response.statusCode() != 200) {
              readWhole(response, whole -> listener.ended(ApiException.of(whole)));
              return;
            }
            response.exceptionHandler(this::abort);
            response.handler(
                chunk -> {
                  if (hear()) {
                    listener.received(bytes(chunk));
                  }
                });
            response.endHandler(
                end -> {
                  if (finish()) {
                    listener.ended(null);
                  }
                });
            listener.opened(
                String.valueOf(response.getHeader("content-type"))
                    .startsWith(Envelope.CONTENT_TYPE));
          }

          @Override
          void failed(Throwable cause) {
            listener.ended(cause);
          }
        };
    exchange.start();
    return exchange::cancel;
  }

  @Override
  public void close() {
    connections.close();
  }

  private static ByteString bytes(Buffer buffer) {
    return UnsafeByteOperations.unsafeWrap(buffer.getBytes());
  }

  private static @Nullable Duration retryAfter(HttpClientResponse response) {
    String header = response.statusCode() < 400 ? null : response.getHeader("retry-after");
    Integer seconds = header == null ? null : com.google.common.primitives.Ints.tryParse(header);
    return seconds == null ? null : Duration.ofSeconds(seconds);
  }

  /** One request from start to end. It ends exactly once, and then frees its stream. */
  private abstract class Exchange {
    private final Call call;
    private Cancellable deadline = Cancellable.NOTHING;
    private Connections.@Nullable Link link;
    private @Nullable HttpClientRequest request;
    private boolean over;

    Exchange(Call call) {
      this.call = call;
    }

    abstract void answered(HttpClientResponse response);

    abstract void failed(Throwable cause);

    void start() {
      deadline =
          loop.after(
              call.allowedTime(),
              () ->
                  abort(
                      new TimeoutException(
                          "no answer within " + GoDuration.format(call.allowedTime()))));
      CompletableFuture<Credentials> credentials = access.credentials().current();
      if (credentials.isDone() && !credentials.isCompletedExceptionally()) {
        connect(credentials.join());
      } else {
        var unused =
            credentials.whenCompleteAsync(
                (renewed, failure) -> {
                  if (failure == null) {
                    connect(renewed);
                  } else {
                    abort(failure);
                  }
                },
                loop);
      }
    }

    void readWhole(HttpClientResponse response, Consumer<Response> then) {
      response
          .body()
          .onComplete(
              body -> {
                if (hear() && finish()) {
                  then.accept(
                      new Response(response.statusCode(), bytes(body), retryAfter(response)));
                }
              },
              this::abort);
    }

    /** Notes a sign of life, and returns whether anyone still listens. */
    boolean hear() {
      if (link != null) {
        link.heard();
      }
      return !over;
    }

    /** Returns false if it had ended before. */
    boolean finish() {
      if (over) {
        return false;
      }
      over = true;
      deadline.cancel();
      if (link != null) {
        // Later, because Vert.x counts the stream as open until its handlers have returned.
        loop.execute(link::release);
      }
      return true;
    }

    @CanIgnoreReturnValue
    boolean cancel() {
      boolean wasRunning = finish();
      if (wasRunning && request != null) {
        request.reset(CANCEL);
      }
      return wasRunning;
    }

    void abort(Throwable cause) {
      if (cancel()) {
        Throwable root = Throwables.getRootCause(cause);
        failed(
            new IOException(
                "cannot reach "
                    + access.server()
                    + ": "
                    + Objects.requireNonNullElse(
                        root.getMessage(), root.getClass().getSimpleName()),
                cause));
      }
    }

    private void connect(Credentials credentials) {
      connections
          .take(credentials.identity())
          .onComplete(
              taken -> {
                if (over) {
                  loop.execute(taken::release);
                  return;
                }
                link = taken;
                RequestOptions options =
                    new RequestOptions()
                        .setMethod(HttpMethod.valueOf(call.verb().method()))
                        .setHost(access.serverName())
                        .setPort(access.port())
                        .setURI(pathPrefix + call.uri());
                taken
                    .connection()
                    .request(options)
                    .onComplete(opened -> write(opened, credentials), this::abortSoon);
              },
              this::abortSoon);
    }

    private void abortSoon(Throwable cause) {
      loop.execute(() -> abort(cause));
    }

    private void write(HttpClientRequest opened, Credentials credentials) {
      opened.exceptionHandler(this::abortSoon);
      if (over) {
        opened.reset(CANCEL);
        return;
      }
      request = opened;
      MultiMap headers = opened.headers().add("accept", call.accept()).add("user-agent", userAgent);
      access.headers().forEach(header -> headers.add(header.getKey(), header.getValue()));
      if (credentials.token() != null) {
        headers.add("authorization", "Bearer " + credentials.token());
      }
      opened
          .response()
          .onComplete(
              response -> {
                if (response.statusCode() == 401) {
                  access.credentials().rejected(credentials);
                }
                if (hear()) {
                  answered(response);
                }
              },
              this::abortSoon);
      if (call.contentType() == null) {
        opened.end();
      } else {
        headers.add("content-type", call.contentType());
        opened.end(
            BufferInternal.buffer(
                io.netty.buffer.Unpooled.wrappedBuffer(call.body().asReadOnlyByteBuffer())));
      }
    }
  }
}
