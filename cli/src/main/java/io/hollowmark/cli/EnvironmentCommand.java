package io.hollowmark.cli;

import com.google.protobuf.ByteString;
import io.hollowmark.apiserver.request.Listening;
import io.hollowmark.apiserver.request.RequestMetrics;
import io.hollowmark.network.RealEnvironment;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.Teardown;
import io.hollowmark.runtime.http.Exchange;
import io.hollowmark.runtime.http.Headers;
import io.hollowmark.runtime.http.RequestHandler;
import io.hollowmark.runtime.http.ResponseWriter;
import io.hollowmark.runtime.loop.CannotRun;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Interrupted;
import io.hollowmark.runtime.loop.Loop;
import io.hollowmark.runtime.loop.Promise;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.PrintWriter;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** A command that needs the event loops, and may serve metrics while it runs. */
abstract class EnvironmentCommand implements Callable<Integer> {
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
  abstract int run(Environment environment, Teardown teardown);

  @Override
  public final Integer call() {
    try (Teardown teardown = new Teardown()) {
      Environment environment = teardown.add(new RealEnvironment());
      if (metricsPort != null) {
        serveMetrics(environment, new Listening(metricsAddress, metricsPort));
      }
      return run(environment, teardown);
    }
  }

  PrintWriter out() {
    return spec.commandLine().getOut();
  }

  PrintWriter err() {
    return spec.commandLine().getErr();
  }

  /** Blocks until Ctrl-C, which is a clean end, or until the component fails. */
  int untilStopped(Environment environment, Future<Void> failed) {
    ready = true;
    try {
      environment.newLoop().await(() -> failed);
    } catch (Interrupted stop) {
      return Hollow.PASSED;
    }
    return Hollow.CANNOT_RUN;
  }

  int untilStopped(Environment environment) {
    return untilStopped(environment, Promise.<Void>promise().future());
  }

  private void serveMetrics(Environment environment, Listening where) {
    PrometheusMeterRegistry meters = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    environment.telemetry().meters().add(meters);
    new io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics().bindTo(meters);
    new io.micrometer.core.instrument.binder.system.ProcessorMetrics().bindTo(meters);
    RequestHandler handler =
        (request, response) -> {
          answer(request.path(), response, meters);
          return Exchange.DONE;
        };
    Loop loop = environment.newLoop();
    loop.await(
        () ->
            environment
                .listen(handler, loop, where.plain())
                .recover(
                    failure ->
                        Future.failedFuture(
                            new CannotRun(
                                "cannot serve metrics: " + failure.getMessage(), failure))));
  }

  private void answer(String path, ResponseWriter response, PrometheusMeterRegistry meters) {
    switch (path) {
      case "/metrics" ->
          response.send(
              200,
              Headers.of("content-type", RequestMetrics.CONTENT_TYPE),
              ByteString.copyFromUtf8(meters.scrape()));
      case "/livez" -> response.send(200, Headers.NONE, ByteString.EMPTY);
      case "/readyz" -> response.send(ready ? 200 : 503, Headers.NONE, ByteString.EMPTY);
      default -> response.send(404, Headers.NONE, ByteString.EMPTY);
    }
  }
}
