package io.hollowmark.proxy;

import com.google.common.collect.ImmutableMap;
import io.hollowmark.client.config.ClusterAccess;
import io.hollowmark.client.config.Kubeconfig;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.failure.Suggestions;
import io.hollowmark.kube.yaml.MapSchema;
import io.hollowmark.kube.yaml.Value;
import io.hollowmark.kube.yaml.YamlFile;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Where a proxy sends what.
 *
 * @param users besides the administrator, those who get credentials of their own
 * @param routes the first that matches wins
 */
public record ProxyConfig(
    Map<String, ClusterAccess> backends,
    List<String> users,
    List<Route> routes,
    List<Fault> faults) {
  private static final MapSchema ROUTE =
      new MapSchema().and(Match.FORM).key("to", MapSchema.Type.TEXT, "A backend");

  /** Sends everything to one server. */
  public static ProxyConfig forwardingTo(String name, ClusterAccess server) {
    return new ProxyConfig(
        ImmutableMap.of(name, server),
        List.of(),
        List.of(new Route(Match.EVERYTHING, name)),
        List.of());
  }

  /** Reads and checks a file, with the kubeconfigs that it names. */
  public static ProxyConfig read(Path file) {
    Value root = root(file);
    Map<String, ClusterAccess> backends = new LinkedHashMap<>();
    root.get("backends")
        .map()
        .forEach((name, backend) -> backends.put(name, backend(name, backend, file)));
    if (backends.isEmpty()) {
      throw root.get("backends")
          .error("\"backends\" is missing: give each a name and a kubeconfig");
    }
    return new ProxyConfig(
        backends,
        users(root.get("users")),
        routes(root.get("routes"), backends.keySet()),
        Fault.readAll(root.get("faults")));
  }

  /** Reads only a file's faults, and none of the kubeconfigs that it names. */
  public static List<Fault> readFaults(Path file) {
    return Fault.readAll(root(file).get("faults"));
  }

  private static Value root(Path file) {
    Value root =
        YamlFile.read(file).allowKeys("formatVersion", "backends", "users", "routes", "faults");
    root.get("formatVersion").optional().ifPresent(version -> version.oneOf("1"));
    return root;
  }

  private static ClusterAccess backend(String name, Value backend, Path file) {
    Value kubeconfig =
        backend.isMap() ? backend.allowKeys("kubeconfig", "context").get("kubeconfig") : backend;
    String context =
        backend.isMap() ? backend.get("context").optional().map(Value::text).orElse(null) : null;
    return kubeconfig.parse(
        path -> {
          try {
            return Kubeconfig.read(file.resolveSibling(path), context);
          } catch (InvalidPathException e) {
            throw new BadInput("the kubeconfig of " + name + " is not a path: " + e.getReason(), e);
          }
        });
  }

  private static List<String> users(Value users) {
    Set<String> names = new LinkedHashSet<>();
    for (Value user : users.list()) {
      String name = user.text();
      if (!name.matches("\\w[\\w.@-]{0,99}")) {
        throw user.error(
            "\""
                + name
                + "\" cannot name a user, since it ends a file name: use letters, digits and . _ @ -");
      }
      if (name.equals(CallerAuthenticator.ADMINISTRATOR) || !names.add(name)) {
        throw user.error("there is a user \"" + name + "\" already");
      }
    }
    return List.copyOf(names);
  }

  private static List<Route> routes(Value entries, Set<String> backends) {
    if (entries.list().isEmpty()) {
      if (backends.size() > 1) {
        throw entries.error("\"routes\" is missing: with several backends, say which gets what");
      }
      return List.of(new Route(Match.EVERYTHING, backends.iterator().next()));
    }
    List<Route> routes = new ArrayList<>();
    for (Value entry : entries.list()) {
      if (!routes.isEmpty() && routes.get(routes.size() - 1).match().matchesEverything()) {
        throw entry.error("this route is never reached: the one before it matches everything");
      }
      Value to = ROUTE.check(entry).get("to");
      if (!backends.contains(to.text())) {
        throw to.error("no backend \"" + to.text() + "\" " + Suggestions.hint(to.text(), backends));
      }
      routes.add(new Route(Match.read(entry), to.text()));
    }
    return routes;
  }
}
