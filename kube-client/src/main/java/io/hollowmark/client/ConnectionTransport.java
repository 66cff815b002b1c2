package io.hollowmark.client;

import com.google.common.base.Strings;
import com.google.common.collect.Lists;
import com.google.common.primitives.Ints;
import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import io.hollowmark.kube.time.GoDuration;
import io.hollowmark.kube.wire.Envelope;
import io.hollowmark.runtime.http.Connection;
import io.hollowmark.runtime.http.Exchange;
import io.hollowmark.runtime.http.Headers;
import io.hollowmark.runtime.http.Payload;
import io.hollowmark.runtime.http.Request;
import io.hollowmark.runtime.http.ResponseWriter;
import io.hollowmark.runtime.loop.Cancellable;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Loop;
import io.hollowmark.runtime.loop.Promise;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeoutException;

/**
 * Turns calls into requests on a connection, whether that is a socket or a direct call, and gives
 * each its deadline. Confined to its loop.
 */
final class ConnectionTransport implements Transport {
  private final Connection connection;
  private final URI server;
  private final Headers common;
  private final Loop loop;

  /**
   * @param common sent with every request: the user agent, and whom to impersonate
   */
  ConnectionTransport(Connection connection, URI server, Headers common, Loop loop) {
    this.connection = connection;
    this.server = server;
    this.common = common;
    this.loop = loop;
  }

  @Override
  public Future<Response> send(Call call) {
    Promise<Response> answer = Promise.promise();
    new PendingCall() {
      @Override
      void answered(Response response) {
        answer.complete(response);
      }

      @Override
      void failed(IOException cause) {
        answer.fail(cause);
      }
    }.start(call);
    return answer.future();
  }

  @Override
  public Cancellable stream(Call call, Listener listener) {
    PendingCall pending = new PendingStream(listener);
    pending.start(call);
    return pending;
  }

  @Override
  public void close() {
    connection.close();
  }

  /** One call, which collects its response. It ends exactly once. */
  private abstract class PendingCall implements ResponseWriter, Cancellable {
    private Exchange exchange = Exchange.DONE;
    private Cancellable deadline = Cancellable.NOTHING;
    private int code;
    private Headers headers = Headers.NONE;
    private ByteString received = ByteString.EMPTY;
    boolean over;

    abstract void answered(Response response);

    abstract void failed(IOException cause);

    void start(Call call) {
      Duration allowed = call.allowedTime();
      deadline =
          (call.verb() == Call.Verb.WATCH ? loop.outside() : loop)
              .after(
                  allowed,
                  () -> {
                    exchange.cancel();
                    abort(new TimeoutException("no answer within " + GoDuration.format(allowed)));
                  });
      Headers all = common.with(call.headers());
      exchange =
          connection.handle(
              new Request(call.verb().method(), call.uri(), all, call.payload(), null), this);
    }

    @Override
    public void send(int status, Headers sent, ByteString body) {
      send(status, sent, Payload.of(body));
    }

    @Override
    public void send(int status, Headers sent, Payload body) {
      if (finish()) {
        String retryAfter = status < 400 ? null : sent.get("retry-after");
        Integer seconds = retryAfter == null ? null : Ints.tryParse(retryAfter);
        answered(new Response(status, body, seconds == null ? null : Duration.ofSeconds(seconds)));
      }
    }

    @Override
    public void begin(int status, Headers sent) {
      code = status;
      headers = sent;
    }

    @Override
    public void write(List<ByteString> parts) {
      received = received.concat(ByteString.copyFrom(parts));
    }

    @Override
    public void end() {
      send(code, headers, UnsafeByteOperations.unsafeWrap(received.toByteArray()));
    }

    @Override
    public void abort(Throwable cause) {
      if (finish()) {
        failed(new IOException("cannot reach " + server + ": " + cause.getMessage(), cause));
      }
    }

    @Override
    public void cancel() {
      if (finish()) {
        exchange.cancel();
      }
    }

    /** Returns false if it had ended before. */
    boolean finish() {
      if (over) {
        return false;
      }
      over = true;
      deadline.cancel();
      return true;
    }
  }

  /** A call whose response is passed on as it comes, unless it is a refusal. */
  private final class PendingStream extends PendingCall {
    private final Listener listener;
    private boolean accepted;

    PendingStream(Listener listener) {
      this.listener = listener;
    }

    @Override
    public void send(int status, Headers sent, Payload body) {
      if (status == 200) {
        begin(status, sent);
        writePayloads(List.of(body));
        end();
      } else {
        super.send(status, sent, body);
      }
    }

    @Override
    public void begin(int status, Headers sent) {
      accepted = status == 200;
      if (accepted) {
        listener.opened(
            Strings.nullToEmpty(sent.get("content-type")).startsWith(Envelope.CONTENT_TYPE));
      } else {
        super.begin(status, sent);
      }
    }

    @Override
    public void write(List<ByteString> parts) {
      writePayloads(Lists.transform(parts, Payload::of));
    }

    @Override
    public void writePayloads(List<Payload> parts) {
      if (!accepted) {
        super.write(Payload.bytes(parts));
        return;
      }
      for (int i = 0; i < parts.size() && !over; i++) {
        listener.received(parts.get(i));
      }
    }

    @Override
    public void end() {
      if (!accepted) {
        super.end();
      } else if (finish()) {
        listener.ended(null);
      }
    }

    @Override
    void answered(Response refusal) {
      listener.ended(ApiException.of(refusal));
    }

    @Override
    void failed(IOException cause) {
      listener.ended(cause);
    }
  }
}
