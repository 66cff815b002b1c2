package io.hollowmark.cli;

import io.hollowmark.front.Listening;
import io.hollowmark.front.RequestMetrics;
import io.hollowmark.kube.client.Engine;
import io.hollowmark.kube.failure.CannotRun;
import io.hollowmark.kube.time.Interrupted;
import io.hollowmark.scale.upstream.Teardown;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.http.HttpServerRequest;
import java.io.PrintWriter;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** A command that needs the event loops, and may serve metrics while it runs. */
abstract class EngineCommand implements Callable<Integer> {
  @Spec CommandSpec spec;

  @Option(
      names = "--metrics-port",
      paramLabel = "PORT",
      order = 900,
      description =
          "Serve Prometheus metrics at /metrics on this port, and /livez and /readyz for probes.")
  private @Nullable Integer metricsPort;

  @Option(
      names = "--metrics-address",
      paramLabel = "IP",
      order = 901,
      defaultValue = "127.0.0.1",
      description = "The address of that port. Default: ${DEFAULT-VALUE}.")
  private String metricsAddress;

  private volatile boolean ready;

  /** Returns the exit code. What it adds to the teardown is closed afterwards. */
  abstract int run(Engine engine, Teardown teardown);

  @Override
  public final Integer call() {
    try (Teardown teardown = new Teardown()) {
      Engine engine = teardown.add(new Engine());
      if (metricsPort != null) {
        serveMetrics(engine, new Listening(metricsAddress, metricsPort));
      }
      return run(engine, teardown);
    }
  }

  PrintWriter out() {
    return spec.commandLine().getOut();
  }

  PrintWriter err() {
    return spec.commandLine().getErr();
  }

  /** Blocks until Ctrl-C, which is a clean end, or until the component fails. */
  int untilStopped(Engine engine, Future<Void> failed) {
    ready = true;
    try {
      engine.newLoop().await(() -> failed);
    } catch (Interrupted stop) {
      return Hollow.PASSED;
    }
    return Hollow.CANNOT_RUN;
  }

  int untilStopped(Engine engine) {
    return untilStopped(engine, Promise.<Void>promise().future());
  }

  private void serveMetrics(Engine engine, Listening where) {
    new io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics().bindTo(engine.metrics());
    new io.micrometer.core.instrument.binder.system.ProcessorMetrics().bindTo(engine.metrics());
    engine
        .newLoop()
        .await(
            () ->
                engine
                    .vertx()
                    .createHttpServer()
                    .requestHandler(request -> answer(request, engine))
                    .listen(where.port(), where.address())
                    .recover(
                        failure ->
                            Future.failedFuture(
                                new CannotRun(
                                    "cannot serve metrics on port "
                                        + where.port()
                                        + ": "
                                        + failure.getMessage(),
                                    failure))));
  }

  private void answer(HttpServerRequest request, Engine engine) {
    switch (request.path()) {
      case "/metrics" ->
          request
              .response()
              .putHeader("content-type", RequestMetrics.CONTENT_TYPE)
              .end(engine.metrics().scrape());
      case "/livez" -> request.response().end();
      case "/readyz" -> request.response().setStatusCode(ready ? 200 : 503).end();
      default -> request.response().setStatusCode(404).end();
    }
  }
}
