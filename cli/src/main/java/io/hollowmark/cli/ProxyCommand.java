package io.hollowmark.cli;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import io.hollowmark.client.config.KubeconfigWriter;
import io.hollowmark.client.config.Pem;
import io.hollowmark.explain.workload.Humanize;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.proxy.Fault;
import io.hollowmark.proxy.Proxy;
import io.hollowmark.proxy.ProxyConfig;
import io.hollowmark.proxy.TrafficMetrics;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.Teardown;
import io.hollowmark.runtime.loop.Cancellable;
import io.hollowmark.runtime.loop.CannotRun;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Loop;
import io.hollowmark.runtime.pki.Trust;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "proxy",
    description =
        "Forwards to one API server or routes among several, counting and disturbing the traffic, until Ctrl-C.")
final class ProxyCommand extends EnvironmentCommand {
  private static final Duration RELOAD_PERIOD = Duration.ofMillis(500);
  private static final int ROWS_SHOWN = 20;

  @Mixin private KubeconfigFlags kubeconfig;

  @Option(
      names = "--config",
      paramLabel = "FILE",
      description =
          "Backends, users, routes and faults. Edits to the faults take effect while it runs.")
  private @Nullable Path file;

  @Option(
      names = "--client-ca-file",
      paramLabel = "FILE",
      description =
          "Accept callers whose certificates this has signed, and impersonate them at the backends.")
  private @Nullable Path clientCa;

  @Mixin private AuthorityFlag authority;

  @Mixin private SeedFlag seed;

  @Mixin private ListenFlags listen;
  @Mixin private KubeconfigOutput output;

  @Override
  int run(Environment environment, Teardown teardown) {
    if ((file == null) == (kubeconfig.file() == null)) {
      throw new BadInput("give either --kubeconfig or --config");
    }
    output.check();
    long read = file == null ? 0 : file.toFile().lastModified();
    ProxyConfig config =
        kubeconfig
            .optional()
            .map(server -> ProxyConfig.forwardingTo("default", server))
            .orElseGet(() -> ProxyConfig.read(requireNonNull(file)));

    Trust clients = clientCa == null ? Trust.nobody() : new Trust(Pem.certificates(clientCa));
    Proxy proxy =
        teardown.add(
            Proxy.start(
                environment,
                config,
                new Proxy.Options(
                    listen.listening(),
                    authority.open(),
                    clients,
                    seed.value(),
                    environment.telemetry().meters())));
    for (String user : config.users()) {
      KubeconfigWriter.merge(Path.of(output.place(teardown) + "." + user), proxy.access(user));
    }
    output.publish(proxy.admin(), teardown, out(), err());
    err().println("The proxy is at " + proxy.admin().server() + ". Ctrl-C stops it.");
    if (file != null) {
      follow(file, read, proxy, environment.newLoop(), teardown);
    }
    int code = untilStopped(environment);
    print(proxy.traffic());
    return code;
  }

  /**
   * Takes the faults from the file whenever it is saved. Reading it may block, so no loop does
   * that.
   */
  private void follow(Path config, long firstRead, Proxy proxy, Loop loop, Teardown teardown) {
    AtomicLong read = new AtomicLong(firstRead);
    Cancellable timer =
        loop.await(
            () ->
                Future.succeededFuture(
                    loop.every(
                        RELOAD_PERIOD,
                        () -> loop.offload(() -> reloadIfSaved(config, read, proxy)))));
    teardown.add(timer::cancel);
  }

  /** Returns whether the file had been saved since it was last read. */
  private boolean reloadIfSaved(Path config, AtomicLong read, Proxy proxy) {
    long saved = config.toFile().lastModified();
    boolean changed = read.getAndSet(saved) != saved;
    if (changed) {
      reload(config, proxy);
    }
    return changed;
  }

  private void reload(Path config, Proxy proxy) {
    try {
      List<Fault> faults = ProxyConfig.readFaults(config);
      proxy.setFaults(faults);
      err()
          .println(
              "Now with "
                  + Humanize.count(faults.size(), "fault")
                  + ". Other edits need a restart.");
    } catch (BadInput | CannotRun e) {
      err().println("The faults stay as they were: " + e.getMessage());
    }
  }

  private void print(List<TrafficMetrics.Row> rows) {
    String line = "%-12s %-14s %-7s %-28s %4s %9s %12s %12s %9s";
    out()
        .println(
            String.format(
                Locale.ROOT,
                line,
                "BACKEND",
                "CALLER",
                "VERB",
                "RESOURCE",
                "CODE",
                "COUNT",
                "BYTES IN",
                "BYTES OUT",
                "MEAN MS"));
    for (TrafficMetrics.Row row : Iterables.limit(rows, ROWS_SHOWN)) {
      TrafficMetrics.Labels labels = row.labels();
      out()
          .println(
              Humanize.printable(
                  String.format(
                      Locale.ROOT,
                      line,
                      labels.backend(),
                      labels.caller(),
                      labels.verb(),
                      labels.resource(),
                      labels.code(),
                      row.count(),
                      row.requestBytes(),
                      row.responseBytes(),
                      String.format(Locale.ROOT, "%.1f", row.meanMillis()))));
    }
    TrafficMetrics.created(rows)
        .forEach(
            (backend, resources) ->
                out()
                    .println(
                        Humanize.printable(
                            "Created on " + backend + ": " + String.join(", ", resources))));
  }
}
