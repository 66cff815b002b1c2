package io.hollowmark.client;

import com.google.protobuf.ByteString;
import io.hollowmark.runtime.loop.Cancellable;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Promise;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** A server that answers only when the test says so. */
public final class ScriptedTransport implements Transport {
  /** One call, with the promise of its answer or the listener of its stream. */
  public record Sent(Call call, Promise<Response> answer, Listener listener) {}

  public final List<Sent> sent = new ArrayList<>();

  public Sent last() {
    return sent.get(sent.size() - 1);
  }

  public void answer(int code, String json, Duration retryAfter) {
    last().answer().complete(new Response(code, ByteString.copyFromUtf8(json), retryAfter));
  }

  @Override
  public Future<Response> send(Call call) {
    sent.add(new Sent(call, Promise.promise(), null));
    return last().answer().future();
  }

  @Override
  public Cancellable stream(Call call, Listener listener) {
    sent.add(new Sent(call, null, listener));
    return Cancellable.NOTHING;
  }

  @Override
  public void close() {}
}
