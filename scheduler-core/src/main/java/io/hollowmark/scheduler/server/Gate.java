package io.hollowmark.scheduler.server;

import io.hollowmark.kube.client.Call;
import io.hollowmark.kube.client.Response;
import io.hollowmark.kube.client.Transport;
import io.hollowmark.kube.time.Cancellable;
import io.vertx.core.Future;
import io.vertx.core.Promise;

/**
 * Lets requests through until it is shut. Later ones are never answered, which ends every retry.
 * Confined to one loop.
 */
final class Gate implements Transport {
  private final Transport transport;
  private final Promise<Void> drained = Promise.promise();
  private int underWay;
  private boolean shut;

  Gate(Transport transport) {
    this.transport = transport;
  }

  /** Succeeds once no request is under way. */
  Future<Void> shut() {
    shut = true;
    noteDrained();
    return drained.future();
  }

  @Override
  public Future<Response> send(Call call) {
    if (shut) {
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
    if (shut && underWay == 0) {
      drained.tryComplete();
    }
  }
}
