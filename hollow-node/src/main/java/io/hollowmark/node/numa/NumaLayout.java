package io.hollowmark.node.numa;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import io.hollowmark.k8s.quantity.Quantity;
import io.hollowmark.kube.object.Quantities;
import io.hollowmark.kube.placement.Amounts;
import io.hollowmark.kube.placement.NumaTopology;
import io.hollowmark.kube.yaml.MapSchema;
import io.hollowmark.kube.yaml.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * A node's NUMA zones, and how its topology manager is set.
 *
 * @param zones what each zone has for pods
 */
public record NumaLayout(List<Map<String, Quantity>> zones, String policy, String scope) {
  public static final MapSchema FORM =
      new MapSchema()
          .key(
              "zones",
              MapSchema.Type.ANY,
              "How many equal zones, or a list of each zone's resources")
          .key(
              "policy",
              MapSchema.Type.TEXT,
              "single-numa-node (default), restricted, best-effort or none")
          .key("scope", MapSchema.Type.TEXT, "container (default) or pod");

  public static NumaLayout read(Value numa, Map<String, Quantity> allocatable) {
    FORM.check(numa);
    Value zones = numa.get("zones");
    if (zones.isList()
        && (zones.list().isEmpty() || zones.list().size() > NumaTopology.MAX_ZONES)) {
      throw zones.error("zones: expected from 1 to " + NumaTopology.MAX_ZONES + " zones");
    }
    return new NumaLayout(
        zones.isList()
            ? zones.list().stream().map(NumaLayout::zone).toList()
            : split(allocatable, zones.integer(1, NumaTopology.MAX_ZONES)),
        numa.get("policy")
            .optional()
            .map(policy -> policy.oneOf("single-numa-node", "restricted", "best-effort", "none"))
            .orElse("single-numa-node"),
        numa.get("scope")
            .optional()
            .map(scope -> scope.oneOf("container", "pod"))
            .orElse("container"));
  }

  private static Map<String, Quantity> zone(Value zone) {
    return ImmutableMap.copyOf(
        Maps.transformValues(zone.map(), amount -> amount.parse(Quantities::parse)));
  }

  /** The first zones get what does not divide evenly. Pod slots and storage belong to no zone. */
  private static List<Map<String, Quantity>> split(Map<String, Quantity> allocatable, int count) {
    Amounts all = Amounts.of(allocatable);
    List<Map<String, Quantity>> zones = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      Map<String, Quantity> zone = new TreeMap<>();
      for (String name : all.names()) {
        if (!name.equals(Amounts.PODS) && !name.equals("ephemeral-storage")) {
          zone.put(
              name, quantity(name, all.get(name) / count + (i < all.get(name) % count ? 1 : 0)));
        }
      }
      zones.add(zone);
    }
    return zones;
  }

  /** From the unit that {@link Amounts} counts in. */
  private static Quantity quantity(String resource, long amount) {
    return resource.equals(Amounts.CPU)
        ? Quantities.ofMillis(amount)
        : resource.contains("/")
            ? Quantities.parse(Long.toString(amount))
            : Quantities.ofBytes(amount);
  }
}
