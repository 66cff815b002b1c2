package io.hollowmark.runtime.direct;

import com.google.common.collect.Lists;
import com.google.protobuf.ByteString;
import io.hollowmark.runtime.http.Exchange;
import io.hollowmark.runtime.http.Headers;
import io.hollowmark.runtime.http.Payload;
import io.hollowmark.runtime.http.Request;
import io.hollowmark.runtime.http.ResponseWriter;
import io.hollowmark.runtime.loop.Loop;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One direct call. Its two ends each belong to their own loop, and tell each other things only by
 * tasks on the other's. Payloads are shared, not copied. As on a socket, a caller that reads slowly
 * holds the server back.
 */
final class DirectExchange implements Exchange {
  /** How much of a stream may be on its way before the server's writer is full. */
  static final int WINDOW_BYTES = 4 << 20;

  final OpenCalls.Place<DirectExchange> place = new OpenCalls.Place<>(this);
  private final DirectConnection connection;
  private final ResponseWriter caller;
  private @Nullable ServerEnd serverEnd;
  private boolean over;

  /** Delivered to the caller, and not yet credited to the server. */
  private int delivered;

  DirectExchange(DirectConnection connection, ResponseWriter caller) {
    this.connection = connection;
    this.caller = caller;
  }

  void start(DirectServer server, Request request) {
    ServerEnd end = new ServerEnd(server);
    serverEnd = end;
    post(server.loop, () -> server.accept(request, end));
  }

  void failSoon(String why) {
    connection.loop.execute(
        () -> {
          if (!over) {
            cancel();
            caller.abort(new IOException(why));
          }
        });
  }

  @Override
  public void cancel() {
    ServerEnd end = serverEnd;
    if (finish() && end != null) {
      post(end.server.loop, end::callerLeft);
    }
  }

  @Override
  public void resume() {
    ServerEnd end = serverEnd;
    if (!over && end != null && delivered >= WINDOW_BYTES / 2 && !caller.full()) {
      int credit = delivered;
      delivered = 0;
      post(end.server.loop, () -> end.credit(credit));
    }
  }

  /** Returns false if it had ended before. */
  private boolean finish() {
    if (over) {
      return false;
    }
    over = true;
    place.remove();
    return true;
  }

  private void post(Loop loop, Runnable task) {
    if (connection.oneWay.isZero()) {
      loop.execute(task);
    } else {
      loop.after(connection.oneWay, task);
    }
  }

  /** What the server's handler writes to. Confined to the server's loop. */
  final class ServerEnd implements ResponseWriter {
    final OpenCalls.Place<ServerEnd> place = new OpenCalls.Place<>(this);
    private final DirectServer server;
    private Exchange handling = Exchange.DONE;
    private long onItsWay;
    private boolean ended;

    private ServerEnd(DirectServer server) {
      this.server = server;
    }

    @Override
    public void send(int code, Headers headers, ByteString body) {
      send(code, headers, Payload.of(body));
    }

    @Override
    public void send(int code, Headers headers, Payload body) {
      last(() -> caller.send(code, headers, body));
    }

    @Override
    public void begin(int code, Headers headers) {
      post(
          connection.loop,
          () -> {
            if (!over) {
              caller.begin(code, headers);
            }
          });
    }

    @Override
    public void write(List<ByteString> parts) {
      writePayloads(Lists.transform(parts, Payload::of));
    }

    @Override
    public void writePayloads(List<Payload> parts) {
      List<Payload> kept = parts.size() == 1 ? List.of(parts.get(0)) : List.copyOf(parts);
      int sum = 0;
      for (int i = 0; i < kept.size(); i++) {
        sum += kept.get(i).size();
      }
      int bytes = sum;
      onItsWay += bytes;
      post(
          connection.loop,
          () -> {
            if (!over) {
              caller.writePayloads(kept);
              delivered += bytes;
              resume();
            }
          });
    }

    @Override
    public boolean full() {
      return onItsWay >= WINDOW_BYTES;
    }

    @Override
    public void end() {
      last(caller::end);
    }

    @Override
    public void abort(Throwable cause) {
      last(() -> caller.abort(new IOException("the server broke the response off")));
    }

    /** Returns whether the response is still to be ended. */
    boolean handledBy(Exchange exchange) {
      handling = exchange;
      return !ended;
    }

    /** The server is stopping. */
    void hangUp() {
      last(() -> caller.abort(new IOException("Connection was closed")));
      handling.cancel();
    }

    private void callerLeft() {
      if (!ended) {
        ended = true;
        place.remove();
        handling.cancel();
      }
    }

    private void credit(int bytes) {
      boolean wasFull = full();
      onItsWay -= bytes;
      if (wasFull && !full() && !ended) {
        handling.resume();
      }
    }

    private void last(Runnable tell) {
      if (!ended) {
        ended = true;
        place.remove();
        post(
            connection.loop,
            () -> {
              if (finish()) {
                tell.run();
              }
            });
      }
    }
  }
}
