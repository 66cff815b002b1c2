package io.hollowmark.scale.cluster;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.hollowmark.apiserver.ApiServer;
import io.hollowmark.controllers.Controllers;
import io.hollowmark.controllers.ControllersConfig;
import io.hollowmark.front.Listening;
import io.hollowmark.kube.client.CallObserver;
import io.hollowmark.kube.client.Engine;
import io.hollowmark.kube.client.RateLimit;
import io.hollowmark.kube.config.ClusterAccess;
import io.hollowmark.kube.pki.CertificateAuthority;
import io.hollowmark.node.Fleet;
import io.hollowmark.node.FleetConfig;
import io.hollowmark.node.NodePool;
import io.hollowmark.scale.upstream.Teardown;
import io.hollowmark.scale.upstream.UpstreamComponent;
import io.hollowmark.scale.upstream.UpstreamServer;
import io.hollowmark.scheduler.Scheduler;
import io.hollowmark.scheduler.SchedulerConfig;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A running cluster. Closing stops everything that starting it started. */
public final class Cluster implements AutoCloseable {
  private final Engine engine;
  private final ClusterPlan plan;
  private final Teardown teardown;
  private final List<Future<Void>> failures = new ArrayList<>();
  private final @Nullable CertificateAuthority authority;
  private final ClusterAccess admin;

  private Cluster(Engine engine, ClusterPlan plan, Teardown teardown) {
    this.engine = engine;
    this.plan = plan;
    this.teardown = teardown;
    authority = plan.given() == null ? CertificateAuthority.create() : null;
    admin = authority == null ? requireNonNull(plan.given()) : startControlPlane(authority);
    startScheduler();
  }

  /** Blocks until the control plane and the scheduler work. */
  public static Cluster start(Engine engine, ClusterPlan plan) {
    Teardown teardown = new Teardown();
    return teardown.unlessItFails(() -> new Cluster(engine, plan, teardown));
  }

  public ClusterAccess admin() {
    return admin;
  }

  /** Blocks until the nodes are registered. They stop with the cluster. */
  @CanIgnoreReturnValue
  public Fleet startNodes(List<NodePool> pools, CallObserver observer) {
    return teardown.add(
        Fleet.start(
            engine, new FleetConfig(admin, authority, pools, plan.nodes(), plan.seed(), observer)));
  }

  /** Fails when a component has died. It never succeeds. */
  public Future<Void> failed() {
    return failures.isEmpty() ? Promise.<Void>promise().future() : Future.all(failures).mapEmpty();
  }

  @Override
  public void close() {
    teardown.close();
  }

  private ClusterAccess startControlPlane(CertificateAuthority signer) {
    RateLimit rate = new RateLimit(plan.controllerQps(), plan.controllerQps());
    if (plan.controlPlane() == ClusterPlan.ControlPlane.UPSTREAM) {
      UpstreamServer server = teardown.add(UpstreamServer.start(engine, signer, List.of()));
      failures.add(server.failed());
      failures.add(
          teardown
              .add(UpstreamComponent.controllers(server.admin(), signer, rate, List.of()))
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
                        ControllersConfig.DEFAULT_GRACE_PERIOD,
                        false,
                        plan.seed())))
            .failed());
    return access;
  }

  private void startScheduler() {
    RateLimit rate = new RateLimit(plan.schedulerQps(), plan.schedulerQps());
    switch (plan.scheduler()) {
      case HOLLOW ->
          failures.add(
              teardown
                  .add(Scheduler.start(engine, new SchedulerConfig(admin, rate, plan.seed())))
                  .failed());
      case UPSTREAM ->
          failures.add(
              teardown.add(UpstreamComponent.scheduler(admin, rate, List.of())).process().failed());
      case NONE -> {}
    }
  }
}
