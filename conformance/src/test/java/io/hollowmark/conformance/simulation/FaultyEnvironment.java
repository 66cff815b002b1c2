package io.hollowmark.conformance.simulation;

import com.google.protobuf.ByteString;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.HolderIdentity;
import io.hollowmark.runtime.Telemetry;
import io.hollowmark.runtime.http.Connection;
import io.hollowmark.runtime.http.Endpoint;
import io.hollowmark.runtime.http.Exchange;
import io.hollowmark.runtime.http.Headers;
import io.hollowmark.runtime.http.ListenOptions;
import io.hollowmark.runtime.http.Request;
import io.hollowmark.runtime.http.RequestHandler;
import io.hollowmark.runtime.http.ResponseWriter;
import io.hollowmark.runtime.http.Server;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Loop;
import io.hollowmark.runtime.pki.Trust;
import io.hollowmark.runtime.simulation.Simulation;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.function.DoubleSupplier;
import java.util.random.RandomGenerator;

/** One component's view of a simulation, in which its requests go wrong as on a bad network. */
final class FaultyEnvironment implements Environment {
  private final Simulation simulation;
  private final RandomGenerator random;
  private final DoubleSupplier share;
  private boolean killed;

  /**
   * @param share of the requests that go wrong now
   */
  FaultyEnvironment(Simulation simulation, DoubleSupplier share) {
    this.simulation = simulation;
    this.share = share;
    random = simulation.random("faults");
  }

  /** From now on nothing that the component sends arrives, as after {@code kill -9}. */
  void kill() {
    killed = true;
  }

  @Override
  public Connection connect(Endpoint endpoint, Loop loop) {
    Connection connection = simulation.connect(endpoint, loop);
    return new Connection() {
      @Override
      public Exchange handle(Request request, ResponseWriter response) {
        FaultyExchange exchange = new FaultyExchange(loop, response);
        exchange.start(connection, request);
        return exchange;
      }

      @Override
      public void close() {
        connection.close();
      }
    };
  }

  @Override
  public Loop newLoop() {
    return simulation.newLoop();
  }

  @Override
  public Loop newServerLoop() {
    return simulation.newServerLoop();
  }

  @Override
  public Loop currentLoop() {
    return simulation.currentLoop();
  }

  @Override
  public int parallelism() {
    return simulation.parallelism();
  }

  @Override
  public RandomGenerator random(String name) {
    return simulation.random(name);
  }

  @Override
  public HolderIdentity newHolder() {
    return simulation.newHolder();
  }

  @Override
  public boolean dials(URI server) {
    return false;
  }

  @Override
  public Server serve(RequestHandler handler, Loop loop, Trust clients) {
    return simulation.serve(handler, loop, clients);
  }

  @Override
  public Future<Server> listen(RequestHandler handler, Loop loop, ListenOptions options) {
    return simulation.listen(handler, loop, options);
  }

  @Override
  public Telemetry telemetry() {
    return simulation.telemetry();
  }

  @Override
  public void close() {}

  private final class FaultyExchange implements Exchange, ResponseWriter {
    private final Loop loop;
    private final ResponseWriter caller;
    private Exchange onward = Exchange.DONE;
    private Duration lateness = Duration.ZERO;
    private boolean replyLost;
    private boolean over;

    FaultyExchange(Loop loop, ResponseWriter caller) {
      this.loop = loop;
      this.caller = caller;
    }

    void start(Connection connection, Request request) {
      boolean watch = request.query().contains("watch=true");
      // A watch lasts for minutes, so it has many chances to go wrong.
      int fault =
          killed
              ? 0
              : random.nextDouble() < share.getAsDouble() * (watch ? 4 : 1)
                  ? random.nextInt(4)
                  : -1;
      if (fault == 0) {
        abort(new IOException("the request was lost"));
        return;
      }
      if (fault == 1 && watch) {
        send(
            410,
            Headers.NONE,
            ByteString.copyFromUtf8(
                "{\"code\":410,\"reason\":\"Expired\",\"message\":\"too old\"}"));
        return;
      }
      if (fault == 2) {
        lateness = Duration.ofMillis(random.nextInt(3000));
      } else if (fault > 0 && watch) {
        loop.after(
            Duration.ofMillis(random.nextInt(20_000)),
            () -> abort(new IOException("the watch broke")));
      } else {
        replyLost = fault > 0;
      }
      onward = connection.handle(request, this);
    }

    @Override
    public void cancel() {
      over = true;
      onward.cancel();
    }

    @Override
    public void send(int code, Headers headers, ByteString body) {
      if (replyLost) {
        abort(new IOException("the reply was lost"));
      } else {
        deliver(true, () -> caller.send(code, headers, body));
      }
    }

    @Override
    public void begin(int code, Headers headers) {
      deliver(false, () -> caller.begin(code, headers));
    }

    @Override
    public void write(List<ByteString> parts) {
      List<ByteString> kept = List.copyOf(parts);
      deliver(false, () -> caller.write(kept));
    }

    @Override
    public void end() {
      deliver(true, caller::end);
    }

    @Override
    public void abort(Throwable cause) {
      deliver(true, () -> caller.abort(cause));
    }

    private void deliver(boolean last, Runnable part) {
      loop.after(
          lateness,
          () -> {
            if (!over) {
              if (last) {
                cancel();
              }
              part.run();
            }
          });
    }
  }
}
