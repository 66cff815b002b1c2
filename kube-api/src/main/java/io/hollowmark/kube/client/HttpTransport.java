package io.hollowmark.kube.client;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import io.hollowmark.kube.config.ClusterAccess;
import io.hollowmark.kube.time.Cancellable;
import io.hollowmark.kube.time.GoDuration;
import io.hollowmark.kube.time.Loop;
import io.hollowmark.kube.wire.Envelope;
import io.netty.buffer.Unpooled;
import io.vertx.core.Future;
import io.vertx.core.MultiMap;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.internal.buffer.BufferInternal;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Carries calls over HTTP/2 and TLS. Confined to its loop. */
final class HttpTransport implements Transport {
  private final Tunnel tunnel;
  private final ClusterAccess access;
  private final Loop loop;
  private final String userAgent;
  private final String caller;
  private final TrafficObserver observer;

  HttpTransport(
      Tunnel tunnel, ClusterAccess access, Loop loop, String userAgent, TrafficObserver observer) {
    this.tunnel = tunnel;
    this.access = access;
    this.loop = loop;
    this.userAgent = userAgent;
    this.caller = userAgent.split("[/ ]", 2)[0];
    this.observer = observer;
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
                  if (finish(true)) {
                    listener.ended(null);
                  }
                });
            boolean protobuf =
                String.valueOf(response.getHeader("content-type"))
                    .startsWith(Envelope.CONTENT_TYPE);
            // A process holds up to 150,000 streams, and Vert.x keeps their headers to the end.
            response.headers().clear();
            response.request().headers().clear();
            listener.opened(protobuf);
          }

          @Override
          void failed(Throwable cause) {
            listener.ended(cause);
          }
        };
    exchange.start();
    return () -> exchange.finish(false);
  }

  @Override
  public void close() {
    tunnel.close();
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
    private Tunnel.@Nullable Passage passage;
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
      tunnel
          .open(HttpMethod.valueOf(call.verb().method()), call.uri())
          .onComplete(this::write, this::abortSoon);
    }

    void readWhole(HttpClientResponse response, Consumer<Response> then) {
      response
          .body()
          .onComplete(
              body -> {
                if (hear() && finish(true)) {
                  then.accept(
                      new Response(response.statusCode(), bytes(body), retryAfter(response)));
                }
              },
              this::abort);
    }

    /** Notes a sign of life, and returns whether anyone still listens. */
    boolean hear() {
      if (passage != null) {
        passage.heard();
      }
      return !over;
    }

    /**
     * Returns false if it had ended before.
     *
     * @param whole whether the answer came to its end
     */
    @CanIgnoreReturnValue
    boolean finish(boolean whole) {
      if (over) {
        return false;
      }
      over = true;
      deadline.cancel();
      if (passage != null) {
        passage.close(whole);
      }
      return true;
    }

    void abort(Throwable cause) {
      if (finish(false)) {
        failed(
            new IOException(
                "cannot reach " + access.server() + ": " + Tunnel.reason(cause), cause));
      }
    }

    private void abortSoon(Throwable cause) {
      loop.execute(() -> abort(cause));
    }

    private void write(Tunnel.Passage opened) {
      HttpClientRequest request = opened.request().exceptionHandler(this::abortSoon);
      if (over) {
        opened.close(false);
        return;
      }
      passage = opened;
      MultiMap headers =
          request.headers().add("accept", call.accept()).add("user-agent", userAgent);
      access.headers().forEach(header -> headers.add(header.getKey(), header.getValue()));
      opened
          .response()
          .onComplete(
              response -> {
                if (!over) {
                  answered(response);
                }
              },
              this::abortSoon);
      if (call.contentType() == null) {
        request.end();
      } else {
        headers.add("content-type", call.contentType());
        request.end(
            BufferInternal.buffer(Unpooled.wrappedBuffer(call.body().asReadOnlyByteBuffer())));
      }
    }
  }
}
