package io.hollowmark.junit.engine;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Ascii;
import com.google.common.base.Splitter;
import com.google.common.base.Suppliers;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableSet;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.Message;
import io.hollowmark.apiserver.request.Listening;
import io.hollowmark.apiserver.request.User;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.ApiException;
import io.hollowmark.client.Query;
import io.hollowmark.client.config.ClusterAccess;
import io.hollowmark.client.config.Credentials;
import io.hollowmark.client.config.PrivateFiles;
import io.hollowmark.cluster.Cluster;
import io.hollowmark.cluster.ClusterOptions;
import io.hollowmark.cluster.ClusterPlan;
import io.hollowmark.cluster.UsableNodes;
import io.hollowmark.explain.Explainer;
import io.hollowmark.explain.Explanation;
import io.hollowmark.explain.snapshot.LiveReader;
import io.hollowmark.explain.snapshot.Snapshot;
import io.hollowmark.explain.workload.Ref;
import io.hollowmark.explain.workload.RolloutStatus;
import io.hollowmark.junit.bridge.ClusterControls;
import io.hollowmark.k8s.apps.v1.DaemonSet;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.placement.DaemonPlacement;
import io.hollowmark.kube.select.Glob;
import io.hollowmark.kube.select.Selector;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.kube.yaml.YamlFile;
import io.hollowmark.node.Fleet;
import io.hollowmark.node.FleetOptions;
import io.hollowmark.node.NodePool;
import io.hollowmark.node.TrafficMode;
import io.hollowmark.node.behaviour.UsageRule;
import io.hollowmark.proxy.Fault;
import io.hollowmark.proxy.Proxy;
import io.hollowmark.proxy.ProxyConfig;
import io.hollowmark.proxy.TrafficMetrics;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.Teardown;
import io.hollowmark.runtime.Telemetry;
import io.hollowmark.runtime.loop.Cancellable;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.pki.CertificateAuthority;
import io.hollowmark.runtime.simulation.PacedEnvironment;
import io.hollowmark.runtime.simulation.PacedLoop;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One test's cluster, on a clock of its own. Only its proxy has a socket, so faults strike the code
 * under test and nothing else.
 */
final class EmbeddedCluster implements ClusterControls {

  private static final Duration TAINT_PATIENCE = Duration.ofMinutes(2);
  private static final Duration MAX_ADVANCE = Duration.ofDays(366);

  private final Teardown teardown = new Teardown();

  /**
   * Its own, so that a client left over from another test is refused on a port that is used again.
   */
  private final CertificateAuthority authority = CertificateAuthority.create();

  private final PacedLoop loop;
  private final List<String> pools;
  private final Cluster cluster;
  private final Fleet fleet;
  private final Proxy proxy;
  private final ApiClient client;
  private final Cancellable unopened;
  private final Supplier<Path> folder = Suppliers.memoize(this::newFolder);
  private final AtomicInteger files = new AtomicInteger();
  private @Nullable Path kubeconfig;

  /** Calls share it, and closing waits for them: a closed loop would never answer. */
  private final ReadWriteLock lock = new ReentrantReadWriteLock();

  private boolean closed;

  /** Until it is opened it has no files, and its clock keeps the machine's time. */
  EmbeddedCluster(Environment machine, String poolsYaml, double speed) {
    try {
      List<NodePool> shapes =
          YamlFile.parse("pools", poolsYaml).list().stream()
              .map(pool -> NodePool.read(NodePool.FORM.check(pool), NodePool.of(0)))
              .toList();
      checkArgument(!shapes.isEmpty(), "pools: give at least one, such as [{count: 3}]");
      pools = shapes.stream().map(NodePool::prefix).toList();
      PacedEnvironment environment =
          teardown.add(new PacedEnvironment(machine, speed, new Telemetry()));
      loop = environment.newLoop();
      unopened = loop.hold();
      cluster =
          teardown.add(
              Cluster.start(
                  environment,
                  ClusterPlan.of(ClusterPlan.ControlPlane.EMBEDDED)
                      .withNodes(FleetOptions.DEFAULT.withTraffic(TrafficMode.PODS)),
                  ClusterOptions.PRIVATE));
      fleet = cluster.startNodes(shapes);
      proxy =
          teardown.add(
              Proxy.start(
                  environment,
                  ProxyConfig.forwardingTo("default", cluster.admin()),
                  Proxy.Options.local(Listening.LOOPBACK, authority, 1)));
      client = ApiClient.connect(environment, cluster.admin(), "hollow");

    } catch (RuntimeException e) {
      teardown.close();
      if (e instanceof BadInput) {
        throw new IllegalArgumentException(e.getMessage(), e);
      }
      throw e;
    }
  }

  /** Hands it to a test. */
  void open() {
    kubeconfig = teardown.unlessItFails(() -> write(proxy.admin()));
    unopened.cancel();
  }

  @Override
  public Path kubeconfig() {
    return requireNonNull(kubeconfig);
  }

  @Override
  public Path kubeconfigOf(String user, List<String> groups) {
    checkArgument(!user.isBlank(), "a user needs a name");
    return whileOpen(
        () ->
            write(
                proxy
                    .admin()
                    .as(
                        Credentials.of(
                            authority.client(
                                user,
                                ImmutableSet.<String>builder()
                                    .addAll(groups)
                                    .addAll(User.impliedGroups(user))
                                    .build()
                                    .asList())))));
  }

  @Override
  public List<String> nodes() {
    return pools.stream().flatMap(pool -> fleet.names(pool).stream()).toList();
  }

  @Override
  public List<String> addNodes(@Nullable String pool, int count) {
    checkArgument(count >= 0, "the number of nodes cannot be negative");
    List<String> names = await(() -> fleet.add(requireNonNullElse(pool, pools.get(0)), count));
    Set<String> added = ImmutableSet.copyOf(names);
    whileOpen(
            () ->
                UsableNodes.await(
                    client,
                    node -> added.contains(node.getMetadata().getName()),
                    count,
                    TAINT_PATIENCE))
        .ifPresent(
            shortfall -> {
              throw new IllegalStateException(shortfall);
            });
    return names;
  }

  @Override
  public void killNodes(List<String> names) {
    await(() -> fleet.stop(names));
  }

  @Override
  public void resumeNodes(List<String> names) {
    await(() -> fleet.resume(names));
  }

  @Override
  public void removeNodes(List<String> names) {
    await(() -> fleet.remove(names));
  }

  @Override
  public void setFaults(List<Map<String, Object>> faults) {
    await(
        () -> {
          proxy.setFaults(
              Fault.readAll(YamlFile.parse("faults", Json.MAPPER.valueToTree(faults).toString())));
          return loop.sleep(Duration.ZERO);
        });
  }

  @Override
  public long responses(int status) {
    return whileOpen(proxy::traffic).stream()
        .filter(row -> row.labels().code() == status)
        .mapToLong(TrafficMetrics.Row::count)
        .sum();
  }

  @Override
  public void setUsage(String namespace, String selector, String setting, String amount) {
    await(
        () ->
            fleet.setUsage(
                UsageRule.of(
                    new Glob(namespace),
                    Selector.parseLabels(selector),
                    ImmutableMap.of(setting, amount))));
  }

  @Override
  public Instant now() {
    return loop.now();
  }

  @Override
  public void advance(Duration time) {
    checkArgument(
        !time.isNegative() && time.compareTo(MAX_ADVANCE) <= 0,
        "time moves only ahead, and by at most a year at once");
    await(() -> loop.advance(time));
  }

  @Override
  public boolean rolledOut(String namespace, String workload) {
    List<String> parts = Splitter.on('/').splitToList(workload);
    Kind<?> kind =
        RolloutStatus.KINDS.stream()
            .filter(
                each ->
                    parts.size() == 2
                        && !parts.get(1).isEmpty()
                        && (Ascii.equalsIgnoreCase(each.name(), parts.get(0))
                            || each.plural().equals(parts.get(0))))
            .findFirst()
            .orElseThrow(
                () ->
                    new IllegalArgumentException(
                        "\""
                            + workload
                            + "\" is not KIND/NAME, with one of the kinds "
                            + RolloutStatus.KINDS));
    return await(
        () ->
            client
                .get(kind, namespace, parts.get(1))
                .compose(object -> rolledOut(kind, object))
                .recover(failure -> ApiException.ignoring(404).apply(failure).map(false)));
  }

  /**
   * A status may be older than a pod's deletion or a node's arrival, so those must agree with it.
   */
  private Future<Boolean> rolledOut(Kind<?> kind, Message workload) {
    RolloutStatus status = RolloutStatus.of(workload).orElseThrow();
    if (!status.complete() || kind.equals(Kinds.JOB)) {
      return Future.succeededFuture(status.complete());
    }
    ObjectMeta meta = ObjectMetas.of(workload);
    return client
        .list(Kinds.POD, Query.in(meta.getNamespace()))
        .map(
            pods ->
                pods.stream()
                        .filter(pod -> Pods.ready(pod) && !Pods.terminating(pod))
                        .filter(
                            pod ->
                                Ref.ownerOf(pod).equals(Ref.of(kind, meta))
                                    || ObjectMetas.controller(pod.getMetadata())
                                        .filter(owner -> owner.getUid().equals(meta.getUid()))
                                        .isPresent())
                        .count()
                    >= status.wanted())
        .compose(
            served ->
                served && workload instanceof DaemonSet set
                    ? client
                        .list(Kinds.NODE, Query.ALL)
                        .map(nodes -> new DaemonPlacement(set).eligible(nodes) == status.wanted())
                    : Future.succeededFuture(served));
  }

  @Override
  public String explain() {
    Snapshot snapshot = await(() -> LiveReader.read(client, client, ""));
    // Nothing here is late for lack of CPU, so whatever has not happened yet is worth telling.
    Explanation explanation =
        new Explainer(snapshot, Duration.ZERO, ImmutableMap.of()).explain(workload -> true);
    return ((explanation.findings().isEmpty() ? "No workload is stalled.\n" : "")
            + explanation.text())
        .stripTrailing();
  }

  @Override
  public void close() {
    // A test that has timed out leaves its thread interrupted, and stopping must wait.
    boolean interrupted = Thread.interrupted();
    lock.writeLock().lock();
    try {
      closed = true;
      teardown.close();
    } finally {
      lock.writeLock().unlock();
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private Path newFolder() {
    try {
      Path scratch = Files.createTempDirectory("hollowmark-test");
      teardown.add(
          () -> MoreFiles.deleteRecursively(scratch, RecursiveDeleteOption.ALLOW_INSECURE));
      return scratch;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Path write(ClusterAccess access) {
    Path file = folder.get().resolve("kubeconfig-" + files.getAndIncrement());
    PrivateFiles.writeKubeconfig(file, access);
    return file;
  }

  @CanIgnoreReturnValue
  private <T> T await(Supplier<Future<T>> work) {
    return whileOpen(() -> loop.await(work));
  }

  private <T> T whileOpen(Supplier<T> call) {
    lock.readLock().lock();
    try {
      checkState(!closed, "the cluster has been stopped");
      return call.get();
    } catch (BadInput e) {
      throw new IllegalArgumentException(e.getMessage(), e);
    } finally {
      lock.readLock().unlock();
    }
  }
}
