package io.hollowmark.cluster;

import io.hollowmark.kube.yaml.MapSchema;
import io.hollowmark.kube.yaml.Value;
import io.hollowmark.proxy.Match;
import io.hollowmark.proxy.Route;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A partition that holds workloads, with the namespaces that are routed to it. The first tenant
 * also gets the namespaces that match no other.
 */
public record Tenant(String name, Match namespaces) {
  /** The name of the partition that holds the Nodes. */
  static final String NODES = "nodes";

  static final MapSchema FORM =
      new MapSchema()
          .key("name", MapSchema.Type.TEXT, "Its name in reports")
          .key(
              "namespaces",
              MapSchema.Type.TEXTS,
              "Globs. The first partition needs none: it gets what no other takes");

  static List<Tenant> readAll(Value partitions) {
    Map<String, Tenant> tenants = new LinkedHashMap<>();
    for (Value entry : partitions.list()) {
      String name = FORM.check(entry).get("name").text();
      Tenant tenant = new Tenant(name, Match.read(entry));
      if (!name.matches("[\\w-]{1,63}")) {
        throw entry.error("a partition's name has letters, digits, _ and - only");
      }
      if (!tenants.isEmpty() && tenant.namespaces().matchesEverything()) {
        throw entry.error("every partition but the first needs \"namespaces\"");
      }
      if (name.equals(NODES) || tenants.put(name, tenant) != null) {
        throw entry.error(
            "there is a partition named \""
                + name
                + "\" already"
                + (name.equals(NODES) ? ": it holds the Nodes" : ""));
      }
    }
    return List.copyOf(tenants.values());
  }

  /** As whom its controllers and scheduler call the proxy. */
  String controlUser() {
    return name + "-control";
  }

  /**
   * Nodes and their Leases to one partition, each tenant's own components and namespaces to that
   * tenant, and the rest to the first.
   */
  static List<Route> routes(List<Tenant> tenants) {
    String first = tenants.get(0).name();
    List<Route> routes = new ArrayList<>();
    routes.add(new Route(Match.of(List.of(), List.of("nodes", "csinodes"), List.of()), NODES));
    routes.add(
        new Route(Match.of(List.of(), List.of("leases"), List.of("kube-node-lease", "")), NODES));
    // With their definition, where every scheduler can read them.
    routes.add(new Route(Match.of(List.of(), List.of("noderesourcetopologies"), List.of()), first));
    tenants.forEach(
        tenant ->
            routes.add(
                new Route(
                    Match.of(List.of(tenant.controlUser()), List.of(), List.of()), tenant.name())));
    tenants.stream()
        .filter(tenant -> !tenant.namespaces().matchesEverything())
        .forEach(tenant -> routes.add(new Route(tenant.namespaces(), tenant.name())));
    routes.add(new Route(Match.EVERYTHING, first));
    return routes;
  }
}
