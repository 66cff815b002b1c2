package io.hollowmark.conformance.controllers;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hollowmark.apiserver.request.Listening;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.ApiException;
import io.hollowmark.client.RateLimit;
import io.hollowmark.client.config.ClusterAccess;
import io.hollowmark.client.config.Kubeconfig;
import io.hollowmark.client.informer.Informer;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.controllers.Controllers;
import io.hollowmark.controllers.ControllersConfig;
import io.hollowmark.explain.workload.RolloutStatus;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.yaml.YamlFile;
import io.hollowmark.network.RealEnvironment;
import io.hollowmark.node.Fleet;
import io.hollowmark.node.FleetConfig;
import io.hollowmark.node.FleetOptions;
import io.hollowmark.node.NodePool;
import io.hollowmark.proxy.Fault;
import io.hollowmark.proxy.Proxy;
import io.hollowmark.proxy.ProxyConfig;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.Teardown;
import io.hollowmark.runtime.loop.CannotRun;
import io.hollowmark.runtime.pki.CertificateAuthority;
import io.hollowmark.scheduler.Scheduler;
import io.hollowmark.scheduler.SchedulerConfig;
import io.hollowmark.testkit.Program;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/**
 * Churns pods while components restart and the API misbehaves, on real sockets so that a leak of
 * them shows. It plays a few rounds, or with {@code -Dsoak.minutes=30} as many as fit, with hangs
 * that outlast every deadline; {@code -Dsoak.seed} changes the story.
 */
@org.junit.jupiter.api.parallel.Isolated
@Tag("full")
class SoakTest {
  private static final int NODES = 6;
  private static final int PODS_PER_NODE = 8;
  private static final int FEWEST_ROUNDS = 6;
  private static final RateLimit RATE = new RateLimit(1000, 1000);
  private static final Duration LENGTH = Duration.ofMinutes(Long.getLong("soak.minutes", 0));
  private static final Duration PATIENCE = Duration.ofMinutes(5);

  @TempDir Path folder;

  private final Teardown teardown = new Teardown();
  private final Environment environment = teardown.add(new RealEnvironment());
  private final Random random = new Random(Long.getLong("soak.seed", 1));
  private final AtomicInteger podChanges = new AtomicInteger();
  private final Set<String> breaches = ConcurrentHashMap.newKeySet();
  private Proxy proxy;
  private Workbench cluster;
  private Fleet fleet;
  private Controllers controllers;
  private Scheduler scheduler;

  /**
   * The server has a process of its own, so that the Events and history that it rightly keeps are
   * not in this heap.
   */
  @BeforeEach
  void start() {
    Path kubeconfig = folder.resolve("k");
    teardown.add(Program.start(Program.hollow(), "apiserver", "--write-kubeconfig", kubeconfig));
    await().atMost(PATIENCE).until(() -> Files.exists(kubeconfig));
    ClusterAccess server = Kubeconfig.read(kubeconfig, null);
    proxy =
        teardown.add(
            Proxy.start(
                environment,
                ProxyConfig.forwardingTo("only", server),
                Proxy.Options.local(
                    Listening.LOOPBACK, CertificateAuthority.create(), random.nextLong())));
    NodePool pool =
        NodePool.read(
            YamlFile.parse(
                "pool", "{count: %d, capacity: {pods: %d}}".formatted(NODES, PODS_PER_NODE)),
            NodePool.of(0));
    fleet =
        teardown.add(
            Fleet.start(
                environment,
                new FleetConfig(proxy.admin(), null, List.of(pool), FleetOptions.DEFAULT, 1)));
    restartControllers();
    restartScheduler();
    teardown.add(() -> controllers.close());
    teardown.add(() -> scheduler.close());
    ApiClient client = ApiClient.connect(environment, server, "test");
    cluster = new Workbench(client);
    InformerFactory caches = new InformerFactory(client, new SplittableRandom(1));
    Informer<Pod> pods = caches.of(Kinds.POD);
    pods.listen((before, after) -> check(pods.all()));
    client.loop().await(caches::start);
  }

  @AfterEach
  void stop() {
    teardown.close();
  }

  @Test
  @Timeout(value = 2, unit = TimeUnit.HOURS)
  void everythingConvergesAndNothingLeaks() {
    live(() -> {});
    long heap = liveHeap();
    long files = openFiles();

    live(
        () -> {
          long end = System.nanoTime() + LENGTH.toNanos();
          for (int round = 0; round < FEWEST_ROUNDS || System.nanoTime() - end < 0; round++) {
            play(round);
          }
        });

    assertThat(breaches).isEmpty();
    assertThat(proxy.traffic()).extracting(row -> row.labels().code()).contains(429, 500);
    await()
        .atMost(PATIENCE)
        .untilAsserted(() -> assertThat(openFiles()).isLessThanOrEqualTo(files));
    assertThat(liveHeap()).isLessThan(heap + (16 << 20));
  }

  /** Creates the workloads, lets them go through something, sees them converge and deletes them. */
  private void live(Runnable ordeal) {
    cluster.workload(
        Kinds.DAEMON_SET, "agent", "updateStrategy: {rollingUpdate: {maxUnavailable: 50%}}");
    cluster.workload(Kinds.DEPLOYMENT, "web", "replicas: 10, revisionHistoryLimit: 2");
    cluster.workload(Kinds.STATEFUL_SET, "db", "replicas: 2");
    ordeal.run();
    cluster.patch(Kinds.DEPLOYMENT, "web", "spec: {replicas: 10}");
    eventually(
        () ->
            Stream.<Kind<?>>of(Kinds.DAEMON_SET, Kinds.DEPLOYMENT, Kinds.STATEFUL_SET)
                    .flatMap(kind -> cluster.all(kind).stream())
                    .allMatch(object -> RolloutStatus.of(object).orElseThrow().complete())
                && cluster.all(Kinds.POD).stream().filter(Pods::ready).count() == NODES + 12);
    Map.of("agent", Kinds.DAEMON_SET, "web", Kinds.DEPLOYMENT, "db", Kinds.STATEFUL_SET)
        .forEach((name, kind) -> cluster.delete(kind, ObjectMetas.named("default", name)));
    eventually(() -> cluster.all(Kinds.POD).isEmpty());
  }

  /** Every other round asks for more pods than fit. */
  private void play(int round) {
    proxy.setFaults(
        Fault.readAll(
            YamlFile.parse(
                "faults",
                """
        - {status: 429, share: 0.03}
        - {status: 500, share: 0.05}
        - {verbs: [get, list, create, update, patch, delete], delay: %s, share: 0.003}
        - {cutAfter: %dms}
        """
                    .formatted(LENGTH.isZero() ? "3s" : "2m", random.nextInt(1500, 5000)))));
    int before = podChanges.get();
    cluster.patch(
        Kinds.DEPLOYMENT,
        "web",
        "spec: {replicas: " + (round % 2 == 0 ? NODES * PODS_PER_NODE : random.nextInt(5)) + "}");
    boolean daemons = random.nextBoolean();
    cluster.newTemplate(
        daemons ? Kinds.DAEMON_SET : Kinds.STATEFUL_SET, daemons ? "agent" : "db", round);
    // In the midst of it, unless there was too little to do.
    eventually(
        () ->
            podChanges.get() > before + 60
                || cluster.all(Kinds.DEPLOYMENT).stream()
                    .allMatch(
                        web ->
                            web.getStatus().getObservedGeneration()
                                    == web.getMetadata().getGeneration()
                                && web.getStatus().getReplicas() == web.getSpec().getReplicas()));
    proxy.setFaults(List.of());
    switch (round % 3) {
      case 0 -> restartControllers();
      case 1 -> restartScheduler();
      default ->
          environment
              .newLoop()
              .await(
                  () ->
                      fleet.restart(
                          fleet.names("hollow-node").subList(0, 1 + random.nextInt(NODES))));
    }
  }

  /** Meanwhile, as a supervisor would, it restarts a component that has lost its Lease. */
  private void eventually(Callable<Boolean> condition) {
    await()
        .atMost(PATIENCE)
        .pollInSameThread()
        .until(
            () -> {
              try {
                if (controllers.failed().failed()) {
                  restartControllers();
                }
                if (scheduler.failed().failed()) {
                  restartScheduler();
                }
              } catch (CannotRun | ApiException struck) {
                return false;
              }
              return condition.call();
            });
  }

  private void restartControllers() {
    Optional.ofNullable(controllers).ifPresent(Controllers::close);
    controllers =
        Controllers.start(
            environment,
            new ControllersConfig(
                proxy.admin(),
                RATE,
                List.of("*"),
                ControllersConfig.DEFAULT_GRACE_PERIOD,
                false,
                random.nextLong()));
  }

  private void restartScheduler() {
    Optional.ofNullable(scheduler).ifPresent(Scheduler::close);
    scheduler =
        Scheduler.start(environment, new SchedulerConfig(proxy.admin(), RATE, random.nextLong()));
  }

  private void check(Collection<Pod> all) {
    podChanges.incrementAndGet();
    List<Pod> live = all.stream().filter(pod -> !Pods.finished(pod)).toList();
    BiConsumer<Function<Pod, String>, Integer> atMost =
        (property, most) ->
            live.stream()
                .map(property)
                .filter(value -> !value.isEmpty())
                .collect(groupingBy(value -> value, counting()))
                .forEach(
                    (value, count) -> {
                      if (count > most) {
                        breaches.add(count + " pods had " + value);
                      }
                    });
    atMost.accept(pod -> pod.getStatus().getPodIP(), 1);
    atMost.accept(pod -> pod.getSpec().getNodeName(), PODS_PER_NODE);
  }

  private static long liveHeap() {
    System.gc();
    return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
  }

  private static long openFiles() {
    return ((com.sun.management.UnixOperatingSystemMXBean)
            ManagementFactory.getOperatingSystemMXBean())
        .getOpenFileDescriptorCount();
  }
}
