package io.hollowmark.scheduler.builtin;

import com.google.common.collect.Lists;
import io.hollowmark.kube.placement.Amounts;
import io.hollowmark.kube.yaml.Value;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Reads what the arguments of several plugins have in common. */
final class PluginArguments {
  /** A resource and how much it counts in a score. */
  record Weighted(String name, int weight) {}

  private PluginArguments() {}

  /** Refuses any other key than these, {@code apiVersion} and {@code kind}. */
  static void allow(Value arguments, String plugin, String... keys) {
    arguments.allowKeys(Lists.asList("apiVersion", "kind", keys));
    arguments
        .get("apiVersion")
        .optional()
        .ifPresent(version -> version.oneOf("kubescheduler.config.k8s.io/v1"));
    arguments.get("kind").optional().ifPresent(kind -> kind.oneOf(plugin + "Args"));
  }

  static int integer(Value value, int least, int most, int otherwise) {
    return value.present() ? value.integer(least, most) : otherwise;
  }

  /** A list of names and weights; CPU and memory if it is empty. */
  static List<Weighted> resources(Value list, int heaviest) {
    Map<String, Weighted> resources = new LinkedHashMap<>();
    for (Value entry : list.list()) {
      String name = entry.allowKeys("name", "weight").get("name").text();
      if (resources.put(
              name, new Weighted(name, Math.max(1, integer(entry.get("weight"), 0, heaviest, 1))))
          != null) {
        throw entry.error("the resource " + name + " is listed twice");
      }
    }
    return resources.isEmpty()
        ? List.of(new Weighted(Amounts.CPU, 1), new Weighted(Amounts.MEMORY, 1))
        : List.copyOf(resources.values());
  }
}
