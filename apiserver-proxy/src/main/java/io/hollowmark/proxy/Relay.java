package io.hollowmark.proxy;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Ascii;
import com.google.common.primitives.Longs;
import com.google.protobuf.ByteString;
import io.hollowmark.front.Bodies;
import io.hollowmark.front.Reply;
import io.hollowmark.kube.client.ApiException;
import io.hollowmark.kube.client.Tunnel;
import io.hollowmark.kube.failure.BadInput;
import io.vertx.core.Future;
import io.vertx.core.MultiMap;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Carries one request to a backend and its answer back, each no faster than its reader. It ends
 * exactly once. Confined to the proxy's loop.
 */
final class Relay {
  /** A body that is known to be no larger goes with its headers, in one write. */
  private static final int SMALL_BYTES = 64 << 10;

  /** What belongs to one connection. */
  private static final Set<String> HOP_BY_HOP =
      Set.of(
          "connection",
          "expect",
          "host",
          "http2-settings",
          "keep-alive",
          "proxy-authenticate",
          "proxy-authorization",
          "proxy-connection",
          "te",
          "trailer",
          "transfer-encoding",
          "upgrade");

  private final HttpServerRequest request;
  private final HttpServerResponse response;
  private final Promise<Void> ended = Promise.promise();
  private Tunnel.@Nullable Passage passage;
  private @Nullable Future<ByteString> body;

  /** Call it before the request's handler returns. */
  Relay(HttpServerRequest request, Asked asked) {
    this.request = request;
    response = request.response();
    response.exceptionHandler(gone -> end(false)).closeHandler(gone -> end(false));
    if (asked.reads()) {
      body =
          request.getHeader("content-length") == null
              ? Future.succeededFuture(ByteString.EMPTY)
              : Bodies.read(request);
    } else if (asked.needsBody() || small(request.getHeader("content-length"))) {
      body = Bodies.read(request);
    } else {
      request.pause();
    }
  }

  /** The whole body, of a request that is routed by it. */
  Future<ByteString> body() {
    return requireNonNull(body);
  }

  Future<Void> ended() {
    return ended.future();
  }

  void forward(Backend backend, Callers.Known caller) {
    if (ended.future().isComplete()) {
      return;
    }
    requireNonNullElse(body, Future.succeededFuture(ByteString.EMPTY))
        .compose(read -> backend.open(request, caller))
        .onComplete(opened -> send(opened, backend), failure -> fail(failure, backend));
  }

  /** Answers in the backend's place. */
  void refuse(Throwable refusal) {
    if (!ended.future().isComplete()) {
      if (response.headWritten()) {
        response.reset();
      } else {
        response.headers().clear();
        new Reply(request).failure(refusal);
      }
      end(false);
    }
  }

  /** Ends a watch as a server does whose time is up. */
  void cut() {
    if (!ended.future().isComplete()) {
      response.end();
      end(false);
    }
  }

  private void send(Tunnel.Passage opened, Backend backend) {
    HttpClientRequest onward = opened.request().exceptionHandler(failure -> {});
    if (ended.future().isComplete()) {
      opened.close(false);
      return;
    }
    passage = opened;
    copy(request.headers(), onward.headers());
    opened
        .response()
        .onComplete(answer -> answer(answer, backend), failure -> fail(failure, backend));
    if (body == null) {
      request
          .pipe()
          .endOnFailure(false)
          .to(onward.setChunked(request.getHeader("content-length") == null));
    } else if (body.result().isEmpty()) {
      onward.end();
    } else {
      onward.end(Reply.buffer(body.result()));
    }
  }

  private void answer(HttpClientResponse answer, Backend backend) {
    answer.exceptionHandler(failure -> fail(failure, backend));
    if (ended.future().isComplete()) {
      return;
    }
    copy(answer.headers(), response.setStatusCode(answer.statusCode()).headers());
    String length = answer.getHeader("content-length");
    if (small(length)) {
      answer.body().onComplete(this::finish, failure -> fail(failure, backend));
      return;
    }
    // A watch that has nothing to say yet must still be seen to have begun.
    response.setChunked(length == null).writeHead();
    answer
        .handler(
            chunk -> {
              if (!ended.future().isComplete()) {
                response.write(chunk);
                if (response.writeQueueFull()) {
                  answer.pause();
                  response.drainHandler(drained -> answer.resume());
                }
              }
            })
        .endHandler(end -> finish(Buffer.buffer(0)));
  }

  private void finish(Buffer last) {
    if (!ended.future().isComplete()) {
      response.closeHandler(null).end(last);
      // A backend may answer before it has read the whole request.
      end(body != null || request.isEnded());
    }
  }

  private void fail(Throwable cause, Backend backend) {
    refuse(
        cause instanceof ApiException || cause instanceof BadInput
            ? cause
            : backend.unavailable(cause));
  }

  private void end(boolean whole) {
    if (ended.tryComplete()) {
      if (passage != null) {
        passage.close(whole);
      }
      if (body == null && !request.isEnded()) {
        request.handler(unwanted -> {}).resume();
      }
    }
  }

  private static boolean small(@Nullable String contentLength) {
    Long bytes = contentLength == null ? null : Longs.tryParse(contentLength);
    return bytes != null && bytes <= SMALL_BYTES;
  }

  private static void copy(MultiMap from, MultiMap to) {
    for (Map.Entry<String, String> header : from) {
      String name = Ascii.toLowerCase(header.getKey());
      if (!name.startsWith(":") && !HOP_BY_HOP.contains(name) && !Callers.namesIdentity(name)) {
        to.add(name, header.getValue());
      }
    }
  }
}
