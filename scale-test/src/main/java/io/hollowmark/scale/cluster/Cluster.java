package io.hollowmark.scale.cluster;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.hollowmark.apiserver.ApiServer;
import io.hollowmark.controllers.Controllers;
import io.hollowmark.controllers.ControllersConfig;
import io.hollowmark.front.Listening;
import io.hollowmark.kube.client.CallObserver;
import io.hollowmark.kube.client.Engine;
import io.hollowmark.kube.client.RateLimit;
import io.hollowmark.kube.config.ClusterAccess;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.pki.CertificateAuthority;
import io.hollowmark.kube.time.GoDuration;
import io.hollowmark.node.Fleet;
import io.hollowmark.node.FleetConfig;
import io.hollowmark.node.FleetOptions;
import io.hollowmark.node.NodePool;
import io.hollowmark.node.address.AddressPlan;
import io.hollowmark.scale.upstream.Teardown;
import io.hollowmark.scale.upstream.UpstreamComponent;
import io.hollowmark.scale.upstream.UpstreamServer;
import io.hollowmark.scheduler.Scheduler;
import io.hollowmark.scheduler.SchedulerConfig;
import io.hollowmark.scheduler.SchedulerSettings;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;

/** A running cluster. Closing stops everything that starting it started. */
public final class Cluster implements AutoCloseable {
  private final Engine engine;
  private final ClusterPlan plan;
  private final Layout layout;
  private final Teardown teardown;
  private final List<Future<Void>> failures = new ArrayList<>();
  private final @Nullable CertificateAuthority authority;
  private final ClusterAccess admin;

  private Cluster(Engine engine, ClusterPlan plan, Layout layout, Teardown teardown) {
    this.engine = engine;
    this.plan = plan;
    this.layout = layout;
    this.teardown = teardown;
    authority = plan.given() == null ? CertificateAuthority.create() : null;
    admin = authority == null ? requireNonNull(plan.given()) : startControlPlane(authority);
  }

  /** Blocks until the control plane and the scheduler work. */
  public static Cluster start(Engine engine, ClusterPlan plan) {
    Cluster cluster = startWithoutScheduler(engine, plan, Layout.of(List.of()));
    return cluster.teardown.unlessItFails(
        () -> {
          cluster.startScheduler();
          return cluster;
        });
  }

  /**
   * For a caller that starts the nodes first, so that the scheduler's first list holds all that
   * they publish.
   */
  public static Cluster startWithoutScheduler(Engine engine, ClusterPlan plan, Layout layout) {
    if (layout.scheduler() != null && plan.scheduler() != ClusterPlan.SchedulerChoice.HOLLOW) {
      throw new BadInput("this scenario configures the scheduler, so it needs --scheduler hollow");
    }
    Teardown teardown = new Teardown();
    return teardown.unlessItFails(() -> new Cluster(engine, plan, layout, teardown));
  }

  /** The cluster's front door. */
  public ClusterAccess admin() {
    return admin;
  }

  /** The server that holds the Nodes. */
  public Partition nodePartition() {
    return new Partition("default", admin);
  }

  /** The servers that hold workloads and pods. */
  public List<Partition> podPartitions() {
    return plan.givenPodServers().isEmpty()
        ? List.of(nodePartition())
        : plan.givenPodServers().stream()
            .map(server -> new Partition(server.server().toString(), server))
            .toList();
  }

  /** Blocks until the nodes are registered. They stop with the cluster. */
  @CanIgnoreReturnValue
  public Fleet startNodes(List<NodePool> pools) {
    return startNodes(
        new FleetConfig(admin, authority, pools, plan.nodes(), plan.seed(), CallObserver.NONE));
  }

  /** Starts the layout's nodes, which carry this run's label. */
  public Fleet startNodes(String runId, ObjLongConsumer<String> started) {
    AddressPlan addresses = plan.nodes().addresses();
    FleetOptions options =
        plan.nodes()
            .withAddresses(
                new AddressPlan(
                    addresses.podRanges(),
                    addresses.maskSize(),
                    addresses.stated(),
                    addresses.nodeRange(),
                    addresses.sharedPodIp() || layout.sharedPodIp()));
    return startNodes(
        new FleetConfig(admin, authority, layout.pools(), options, plan.seed(), CallObserver.NONE)
            .withBehaviours(layout.behaviours())
            .withRunId(runId)
            .withStarted(started));
  }

  public void startScheduler() {
    RateLimit rate = new RateLimit(plan.schedulerQps(), plan.schedulerQps());
    switch (plan.scheduler()) {
      case HOLLOW ->
          failures.add(
              teardown
                  .add(
                      Scheduler.start(
                          engine,
                          new SchedulerConfig(admin, rate, plan.seed())
                              .withSettings(
                                  requireNonNullElse(
                                      layout.scheduler(), SchedulerSettings.DEFAULT))))
                  .failed());
      case UPSTREAM ->
          failures.add(
              teardown.add(UpstreamComponent.scheduler(admin, rate, List.of())).process().failed());
      case NONE -> {}
    }
  }

  /** Fails when a component has died. It never succeeds. */
  public Future<Void> failed() {
    return failures.isEmpty() ? Promise.<Void>promise().future() : Future.all(failures).mapEmpty();
  }

  @Override
  public void close() {
    teardown.close();
  }

  private Fleet startNodes(FleetConfig config) {
    return teardown.add(Fleet.start(engine, config.withPodAccess(plan.givenPodServers())));
  }

  private ClusterAccess startControlPlane(CertificateAuthority signer) {
    RateLimit rate = new RateLimit(plan.controllerQps(), plan.controllerQps());
    Duration grace =
        requireNonNullElse(layout.gracePeriod(), ControllersConfig.DEFAULT_GRACE_PERIOD);
    if (plan.controlPlane() == ClusterPlan.ControlPlane.UPSTREAM) {
      UpstreamServer server = teardown.add(UpstreamServer.start(engine, signer, List.of()));
      failures.add(server.failed());
      failures.add(
          teardown
              .add(
                  UpstreamComponent.controllers(
                      server.admin(),
                      signer,
                      rate,
                      List.of("--node-monitor-grace-period=" + GoDuration.format(grace))))
              .process()
              .failed());
      return server.admin();
    }
    ClusterAccess access =
        teardown
            .add(ApiServer.start(engine, new ApiServer.Config(Listening.LOOPBACK, signer)))
            .admin();
    failures.add(
        teardown
            .add(
                Controllers.start(
                    engine,
                    new ControllersConfig(
                        access,
                        rate,
                        List.of("*"),
                        grace,
                        layout.mergeEqualAddresses(),
                        plan.seed())))
            .failed());
    return access;
  }
}
