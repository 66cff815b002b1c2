package io.hollowmark.scheduler.server;

import io.hollowmark.client.Call;
import io.hollowmark.client.Response;
import io.hollowmark.client.Transport;
import io.hollowmark.runtime.loop.Cancellable;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Promise;

/**
 * Lets requests through until it is closed. Later ones are never answered, which ends every retry.
 * Confined to one loop.
 */
final class DrainingTransport implements Transport {
  private final Transport transport;
  private final Promise<Void> drained = Promise.promise();
  private int underWay;
  private boolean closed;

  DrainingTransport(Transport transport) {
    this.transport = transport;
  }

  /** Succeeds once no request is under way. */
  Future<Void> drain() {
    closed = true;
    noteDrained();
    return drained.future();
  }

  @Override
  public Future<Response> send(Call call) {
    if (closed) {
      return Promise.<Response>promise().future();
    }
    underWay++;
    return transport
        .send(call)
        .andThen(
            ended -> {
              underWay--;
              noteDrained();
            });
  }

  @Override
  public Cancellable stream(Call call, Listener listener) {
    return transport.stream(call, listener);
  }

  @Override
  public void close() {
    transport.close();
  }

  private void noteDrained() {
    if (closed && underWay == 0) {
      drained.tryComplete();
    }
  }
}
