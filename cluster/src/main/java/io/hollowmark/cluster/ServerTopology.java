package io.hollowmark.cluster;

import static com.google.common.collect.ImmutableMap.toImmutableMap;

import io.hollowmark.client.config.ClusterAccess;
import io.hollowmark.proxy.Proxy;
import io.hollowmark.proxy.ProxyConfig;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * A cluster's API servers, and whether each component reaches them directly or through a proxy.
 *
 * @param front for users, steps and the nodes' own objects
 * @param podAccess for the nodes' pods; empty if that is the front
 * @param controlPlaneAccess one for each set of controllers and scheduler
 */
record ServerTopology(
    ClusterAccess front,
    Partition nodes,
    List<Partition> pods,
    List<ClusterAccess> podAccess,
    List<ClusterAccess> controlPlaneAccess,
    List<Proxy> proxies) {

  /** Everything goes straight to the servers. */
  static ServerTopology direct(ClusterAccess server, List<ClusterAccess> podServers) {
    Partition only = new Partition("default", server);
    List<Partition> pods =
        podServers.stream().map(each -> new Partition(each.server().toString(), each)).toList();
    return new ServerTopology(
        server,
        only,
        pods.isEmpty() ? List.of(only) : pods,
        podServers,
        List.of(server),
        List.of());
  }

  /**
   * A server for the Nodes and one for each tenant, behind one proxy. Nodes watch their pods on
   * every tenant.
   */
  static ServerTopology partitioned(
      List<Tenant> tenants,
      Supplier<ClusterAccess> newServer,
      Function<ProxyConfig, Proxy> newProxy) {
    Partition nodes = new Partition(Tenant.NODES, newServer.get());
    List<Partition> pods =
        tenants.stream().map(tenant -> new Partition(tenant.name(), newServer.get())).toList();
    List<String> users = tenants.stream().map(Tenant::controlUser).toList();
    Proxy proxy =
        newProxy.apply(
            new ProxyConfig(
                Stream.concat(Stream.of(nodes), pods.stream())
                    .collect(toImmutableMap(Partition::name, Partition::access)),
                users,
                Tenant.routes(tenants),
                List.of()));
    return new ServerTopology(
        proxy.admin(),
        nodes,
        pods,
        pods.stream().map(Partition::access).toList(),
        users.stream().map(proxy::access).toList(),
        List.of(proxy));
  }

  /**
   * With a proxy on every way that has none, so that faults reach all traffic but the run's own
   * observing.
   */
  ServerTopology proxied(Function<ProxyConfig, Proxy> newProxy) {
    List<Proxy> all = new ArrayList<>(proxies);
    Function<Partition, ClusterAccess> through =
        server -> {
          Proxy proxy = newProxy.apply(ProxyConfig.forwardingTo(server.name(), server.access()));
          all.add(proxy);
          return proxy.admin();
        };
    ClusterAccess access = proxies.isEmpty() ? through.apply(nodes) : front;
    List<ClusterAccess> podAccesses =
        podAccess.isEmpty() ? podAccess : pods.stream().map(through).toList();
    return new ServerTopology(
        access,
        nodes,
        pods,
        podAccesses,
        proxies.isEmpty() ? List.of(access) : controlPlaneAccess,
        all);
  }
}
