package io.hollowmark.network;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Strings;
import com.google.common.base.Throwables;
import com.google.common.primitives.Longs;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.ByteString;
import io.hollowmark.runtime.http.Exchange;
import io.hollowmark.runtime.http.Headers;
import io.hollowmark.runtime.http.ResponseWriter;
import io.hollowmark.runtime.loop.Loop;
import io.netty.buffer.Unpooled;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.internal.buffer.BufferInternal;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One request over a socket, from start to end. It ends exactly once, and then frees its stream.
 */
final class HttpExchange implements Exchange {
  private static final long CANCEL = 8;

  /** A response that is known to be no larger is passed on whole. */
  private static final int SMALL_BYTES = 64 << 10;

  private final Loop loop;
  private final ResponseWriter caller;
  private HttpConnections.@Nullable Link link;
  private @Nullable HttpClientRequest stream;
  private @Nullable HttpClientResponse paused;
  private boolean over;

  HttpExchange(Loop loop, ResponseWriter caller) {
    this.loop = loop;
    this.caller = caller;
  }

  /** Sends the request on a connection on which a stream has been taken for it. */
  void start(HttpConnections.Link taken, RequestOptions options, Headers headers, ByteString body) {
    if (over) {
      loop.execute(taken::release);
      return;
    }
    link = taken;
    taken
        .connection()
        .request(options)
        .onComplete(opened -> write(opened, headers, body), this::abortSoon);
  }

  void abortSoon(Throwable cause) {
    loop.execute(() -> abort(cause));
  }

  @Override
  public void cancel() {
    finish(false);
  }

  @Override
  public void resume() {
    HttpClientResponse response = paused;
    paused = null;
    if (response != null && !over) {
      response.resume();
    }
  }

  private void write(HttpClientRequest request, Headers headers, ByteString body) {
    request.exceptionHandler(this::abortSoon);
    if (over) {
      request.reset(CANCEL);
      return;
    }
    stream = request;
    try {
      headers
          .entries()
          .forEach(header -> request.headers().add(header.getKey(), header.getValue()));
    } catch (IllegalArgumentException e) {
      // Its message would quote the value, which may be a token.
      abortSoon(new IOException("a header holds a character that HTTP does not allow"));
      return;
    }
    request.response().onComplete(this::answered, this::abortSoon);
    if (body.isEmpty()) {
      request.end();
    } else {
      request.end(BufferInternal.buffer(Unpooled.wrappedBuffer(body.asReadOnlyByteBuffer())));
    }
  }

  private void answered(HttpClientResponse response) {
    response.exceptionHandler(this::abort);
    if (!hear()) {
      return;
    }
    Headers headers = Buffers.headers(response.headers());
    Long length = Longs.tryParse(Strings.nullToEmpty(headers.get("content-length")));
    if (length != null && length <= SMALL_BYTES) {
      response
          .body()
          .onComplete(
              body -> {
                if (finish(true)) {
                  caller.send(response.statusCode(), headers, Buffers.bytes(body));
                }
              },
              this::abort);
      return;
    }
    response.handler(
        chunk -> {
          if (hear()) {
            caller.write(List.of(Buffers.bytes(chunk)));
            if (!over && caller.full()) {
              paused = response.pause();
            }
          }
        });
    response.endHandler(
        end -> {
          if (finish(true)) {
            caller.end();
          }
        });
    // A process holds up to 150,000 streams, and Vert.x keeps their headers to the end.
    response.headers().clear();
    response.request().headers().clear();
    caller.begin(response.statusCode(), headers);
  }

  /** Notes a sign of life, and returns whether anyone still listens. */
  private boolean hear() {
    if (link != null) {
      link.heard();
    }
    return !over;
  }

  private void abort(Throwable cause) {
    if (finish(false)) {
      Throwable root = Throwables.getRootCause(cause);
      caller.abort(
          new IOException(
              requireNonNullElse(root.getMessage(), root.getClass().getSimpleName()), cause));
    }
  }

  /**
   * Returns false if it had ended before.
   *
   * @param whole whether the response came to its end
   */
  @CanIgnoreReturnValue
  private boolean finish(boolean whole) {
    if (over) {
      return false;
    }
    over = true;
    if (!whole && stream != null) {
      stream.reset(CANCEL);
    }
    if (link != null) {
      // Later, because Vert.x counts the stream as open until its handlers have returned.
      loop.execute(link::release);
    }
    return true;
  }
}
