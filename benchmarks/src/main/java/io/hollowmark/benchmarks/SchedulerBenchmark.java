package io.hollowmark.benchmarks;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.Message;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.Call;
import io.hollowmark.client.Query;
import io.hollowmark.client.RateLimit;
import io.hollowmark.client.informer.Informer;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.cluster.upstream.ChildProcess;
import io.hollowmark.cluster.upstream.UpstreamComponent;
import io.hollowmark.cluster.upstream.UpstreamServer;
import io.hollowmark.k8s.core.v1.Namespace;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.ServiceAccount;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.Teardown;
import io.hollowmark.runtime.loop.Cancellable;
import io.hollowmark.runtime.loop.CannotRun;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Promise;
import io.hollowmark.runtime.pki.CertificateAuthority;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/**
 * Runs kube-scheduler and {@code hollow scheduler} in turn, each on a new real API server, and
 * compares their CPU time per pod.
 */
final class SchedulerBenchmark implements Benchmark {
  private static final String PEER = "kube-scheduler";
  private static final RateLimit RATE = new RateLimit(5000, 5000);
  private static final int PLAIN_PODS = 5000;
  private static final int OTHER_PODS = 1000;

  /** They are so cheap that, with fewer, one garbage collection would decide the result. */
  private static final int DAEMON_PODS = 3000;

  private static final int WRITERS = 32;
  private static final Duration LONGEST_ROUND = Duration.ofMinutes(15);

  /** The last pods' Events follow their bindings, and are part of the cost. */
  private static final Duration AFTERMATH = Duration.ofSeconds(1);

  private record Cost(double cpuMillisPerPod, double podsPerSecond) {}

  private record Result(Map<SchedulerLoad, Cost> costs, double peakMegabytes) {}

  @Override
  public String name() {
    return "scheduler";
  }

  @Override
  public void run(Environment environment, Teardown teardown, Consumer<Row> rows) {
    Result ours =
        measure(
            environment,
            (server, parts) ->
                Launcher.start(
                    parts,
                    "scheduler",
                    "--kubeconfig",
                    server.kubeconfig(),
                    "--kube-api-qps",
                    RATE.qps(),
                    "--kube-api-burst",
                    RATE.burst()));
    Result peer =
        measure(
            environment,
            (server, parts) ->
                parts.add(UpstreamComponent.scheduler(server.admin(), RATE, List.of())).process());
    for (SchedulerLoad load : SchedulerLoad.values()) {
      Cost our = requireNonNull(ours.costs().get(load));
      Cost their = requireNonNull(peer.costs().get(load));
      rows.accept(
          Row.ratio(
              "CPU per pod, " + load.description,
              our.cpuMillisPerPod(),
              PEER,
              their.cpuMillisPerPod(),
              "ms",
              load == SchedulerLoad.PLAIN ? 1 / 3.0 : 1));
      rows.accept(
          Row.noted(
              "Created and bound, " + load.description,
              Row.figure(our.podsPerSecond(), "pods/s"),
              PEER + " " + Row.figure(their.podsPerSecond(), "pods/s")));
    }
    rows.accept(
        Row.noted(
            "Peak resident memory",
            Row.figure(ours.peakMegabytes(), "MB"),
            PEER + " " + Row.figure(peer.peakMegabytes(), "MB")));
  }

  private static Result measure(
      Environment environment, BiFunction<UpstreamServer, Teardown, ChildProcess> start) {
    try (Teardown parts = new Teardown()) {
      // No controller runs that would lift a new node's taint.
      UpstreamServer server =
          parts.add(
              UpstreamServer.start(
                  environment,
                  CertificateAuthority.create(),
                  List.of("--disable-admission-plugins=TaintNodesByCondition")));
      ApiClient client = ApiClient.connect(environment, server.admin(), "benchmark");
      parts.add(() -> client.loop().run(client.transport()::close));
      client
          .loop()
          .await(() -> createAll(client, Kinds.NODE, SchedulerLoad.NODES, SchedulerLoad::node));
      ChildProcess scheduler = start.apply(server, parts);
      Map<SchedulerLoad, Cost> costs = new EnumMap<>(SchedulerLoad.class);
      place(client, scheduler, SchedulerLoad.PLAIN, "warm-up", PLAIN_PODS);
      for (SchedulerLoad load : SchedulerLoad.values()) {
        double cpu = Usage.cpuMillis(scheduler);
        int pods =
            switch (load) {
              case PLAIN -> PLAIN_PODS;
              case DAEMON -> DAEMON_PODS;
              default -> OTHER_PODS;
            };
        long began = System.nanoTime();
        place(client, scheduler, load, "load-" + costs.size(), pods);
        double seconds = (System.nanoTime() - began - AFTERMATH.toNanos()) / 1e9;
        costs.put(load, new Cost((Usage.cpuMillis(scheduler) - cpu) / pods, pods / seconds));
      }
      return new Result(costs, Usage.peakRssMegabytes(scheduler));
    }
  }

  /** Creates pods in a new namespace, and blocks until all are bound. */
  private static void place(
      ApiClient client, ChildProcess scheduler, SchedulerLoad load, String namespace, int pods) {
    client
        .loop()
        .await(
            () ->
                client
                    .create(
                        Kinds.NAMESPACE,
                        Namespace.newBuilder()
                            .setMetadata(ObjectMetas.named("", namespace))
                            .build())
                    .compose(
                        made ->
                            client.create(
                                Kinds.SERVICE_ACCOUNT,
                                ServiceAccount.newBuilder()
                                    .setMetadata(ObjectMetas.named(namespace, "default"))
                                    .build()))
                    .compose(
                        made ->
                            Future.all(
                                bound(client, scheduler, namespace, pods),
                                createAll(
                                    client, Kinds.POD, pods, index -> load.pod(namespace, index))))
                    .compose(bound -> client.loop().sleep(AFTERMATH)));
  }

  private static Future<Void> bound(
      ApiClient client, ChildProcess scheduler, String namespace, int pods) {
    Promise<Void> all = Promise.promise();
    InformerFactory caches = new InformerFactory(client, new SplittableRandom(1));
    Informer<Pod> bound =
        caches.add(
            Kinds.POD,
            Query.in(namespace).withFields("spec.nodeName!="),
            pod ->
                Pod.newBuilder()
                    .setMetadata(ObjectMetas.named(namespace, pod.getMetadata().getName()))
                    .build());
    Cancellable checks =
        client
            .loop()
            .every(
                Duration.ofMillis(20),
                () -> {
                  if (bound.all().size() == pods) {
                    all.tryComplete();
                  }
                });
    Cancellable limit =
        client
            .loop()
            .after(
                LONGEST_ROUND,
                () ->
                    all.tryFail(
                        new CannotRun(
                            scheduler.name()
                                + " bound only "
                                + bound.all().size()
                                + " of "
                                + pods
                                + " pods")));
    scheduler.failed().onFailure(all::tryFail);
    caches.start().onFailure(all::tryFail);
    return all.future()
        .andThen(
            ended -> {
              checks.cancel();
              limit.cancel();
              caches.stop();
            });
  }

  private static <T extends Message> Future<Void> createAll(
      ApiClient client, Kind<T> kind, int count, IntFunction<T> object) {
    List<Future<?>> writers =
        new ArrayList<>(Collections.nCopies(WRITERS, Future.succeededFuture()));
    IntStream.range(0, count)
        .forEach(
            index ->
                writers.set(
                    index % WRITERS,
                    writers
                        .get(index % WRITERS)
                        .compose(
                            previous ->
                                client.send(Call.create(kind, object.apply(index))).mapEmpty())));
    return Future.all(writers).mapEmpty();
  }
}
