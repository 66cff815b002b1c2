package io.hollowmark.node;

import io.hollowmark.runtime.Environment;
import static io.hollowmark.runtime.Future.succeededFuture;
import static java.util.Objects.requireNonNullElse;

import io.hollowmark.client.ApiClient;
import io.hollowmark.client.config.ClusterAccess;
import io.hollowmark.k8s.core.v1.Taint;
import io.hollowmark.node.identity.NodeCredentials;
import io.hollowmark.node.kubelet.Kubelet;
import io.hollowmark.node.kubelet.KubeletClients;
import io.hollowmark.node.kubelet.LeaseMetrics;
import io.hollowmark.node.kubelet.NodeOwnership;
import io.hollowmark.node.traffic.ApiServers;
import io.hollowmark.node.traffic.DedicatedClients;
import io.hollowmark.node.traffic.KubeProxy;
import io.hollowmark.node.traffic.SharedClients;
import io.hollowmark.runtime.Future;
import io.hollowmark.runtime.Loop;
import io.hollowmark.runtime.RandomStreams;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** Gives nodes their loops, credentials and connections. Confined to the first loop. */
final class KubeletFactory {
  private final FleetConfig config;
  private final ApiServers servers;
  private final LeaseMetrics vitals;
  private final NodeCredentials credentials;
  private final SplittableRandom random;
  private final List<ApiClient> operators = new ArrayList<>();
  private final LoopbackEndpoints loopbackEndpoints;
  private final @Nullable SharedClients lean;
  private final NodeOwnership tenure;

  private volatile boolean endpointAddresses;
  private int launched;

  /**
   * @param ours tells the nodes that this process may come to run
   * @param onEndpoints hears that a Service selects a host-network pod with a loopback address
   */
  KubeletFactory(
      Environment environment, List<Loop> loops,
      FleetConfig config,
      LeaseMetrics vitals,
      NodeOwnership tenure,
      Predicate<String> ours,
      Runnable onEndpoints) {
    this.tenure = tenure;
    this.config = config;
    this.vitals = vitals;
    servers =
        new ApiServers(environment, config.access(), config.podAccess(), config.options().kubeletVersion());
    credentials =
        new NodeCredentials(
            config.options().identity(),
            config.authority(),
            environment, environment.dials(config.access().server()),
            servers.userAgent("kubelet"));
    random = RandomStreams.of(config.seed() + config.options().shard().index());
    Loop first = loops.get(0);
    lean =
        config.options().traffic() == TrafficMode.LEAN
            ? new SharedClients(servers, first, ours, random.split())
            : null;
    for (Loop loop : lean == null ? loops : List.of(first)) {
      operators.add(ApiClient.connect(environment, config.access(), loop, Fleet.USER_AGENT));
    }
    loopbackEndpoints = new LoopbackEndpoints(servers, first, random.split(), onEndpoints);
  }

  /** For the nodes that start from now on. */
  void useEndpointAddresses() {
    endpointAddresses = true;
  }

  Member member(String name, int slot, NodePool pool, List<Taint> startupTaints) {
    return new Member(
        name,
        slot,
        pool,
        new StartupTaints(startupTaints),
        operators.get(launched++ % operators.size()),
        random.split());
  }

  /** Comes after each member's stop. */
  void close() {
    loopbackEndpoints.stop();
    if (lean != null) {
      lean.close();
    }
    operators.forEach(operator -> operator.loop().execute(operator.transport()::close));
  }

  /**
   * One node of the fleet, through its stops and restarts. Confined to its own loop, but for what
   * is final.
   */
  final class Member {
    final NodePool pool;
    private final String name;
    private final int slot;
    private final ApiClient operator;
    private final RandomGenerator own;
    private StartupTaints startupTaints;
    private @Nullable Future<UnaryOperator<ClusterAccess>> identity;
    private @Nullable Kubelet kubelet;
    private @Nullable KubeProxy proxy;
    private @Nullable Future<Void> started;
    private String configuredUid = "";
    private int stops;

    private Member(
        String name,
        int slot,
        NodePool pool,
        StartupTaints startupTaints,
        ApiClient operator,
        RandomGenerator own) {
      this.startupTaints = startupTaints;
      this.name = name;
      this.slot = slot;
      this.pool = pool;
      this.operator = operator;
      this.own = own;
    }

    Loop loop() {
      return operator.loop();
    }

    /** Does nothing to one that runs. */
    Future<Void> start() {
      if (started == null) {
        int turn = stops;
        started =
            uplinks().compose(uplink -> turn == stops ? run(uplink.get()) : succeededFuture());
      }
      return started;
    }

    Future<Void> stop() {
      stops++;
      started = null;
      if (kubelet != null) {
        kubelet.stop();
        configuredUid = kubelet.configuredUid();
      }
      if (proxy != null) {
        proxy.stop();
      }
      kubelet = null;
      proxy = null;
      return succeededFuture();
    }

    /** A Node that is registered again afterwards does not get them back. */
    Future<Void> lift() {
      return requireNonNullElse(started, Future.<Void>succeededFuture())
          .transform(registered -> startupTaints.lift(operator, name))
          .onSuccess(lifted -> startupTaints = StartupTaints.NONE);
    }

    void useEndpointAddress() {
      if (kubelet != null) {
        kubelet.useEndpointAddress();
      }
    }

    int heldAddresses() {
      return kubelet == null ? 0 : kubelet.heldAddresses();
    }

    private Future<Supplier<KubeletClients>> uplinks() {
      SharedClients shared = lean;
      if (shared != null) {
        return succeededFuture(() -> shared.of(name));
      }
      if (identity == null || identity.failed()) {
        identity = credentials.of(name, loop(), own);
      }
      return identity.map(as -> () -> new DedicatedClients(name, servers, as, operator, own));
    }

    private Future<Void> run(KubeletClients uplink) {
      kubelet =
          new Kubelet(
              KubeletConfigs.of(
                  name, slot, pool, startupTaints.beside(pool.taints()), config, tenure),
              uplink,
              vitals,
              loopbackEndpoints.listenerFor(config.options().addresses().nodeAddress(slot)),
              own);
      if (endpointAddresses) {
        kubelet.useEndpointAddress();
      }
      if (config.options().kubeProxy()) {
        proxy = new KubeProxy(name, servers, loop(), own);
      }
      return kubelet.start(configuredUid);
    }
  }
}
