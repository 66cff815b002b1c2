package io.hollowmark.kube.placement;

import static java.util.Comparator.comparingInt;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Maps;
import io.hollowmark.k8s.meta.v1.Unstructured;
import io.hollowmark.k8s.quantity.Quantity;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Quantities;
import io.hollowmark.kube.wire.FromJson;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.kube.wire.ToJson;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What one {@code NodeResourceTopology} object says: a node's NUMA zones, and how its kubelet
 * aligns pods on them.
 *
 * @param policy the topology manager's: none, best-effort, restricted or {@link #SINGLE_NUMA_NODE}
 * @param zones by rising number
 * @param countedPods the uids of the pods whose {@link NumaAlignment#shares} are already missing
 *     from what is available. Hollow nodes state it, so that a scheduler knows which of its
 *     bindings the object shows. Empty when the object does not say.
 */
public record NumaTopology(
    String node, String policy, Scope scope, List<Zone> zones, Optional<Set<String>> countedPods) {
  public static final Kind<Unstructured> KIND =
      Kind.unstructured(
          "topology.node.k8s.io",
          "v1alpha2",
          "NodeResourceTopology",
          "noderesourcetopologies",
          false);
  public static final String SINGLE_NUMA_NODE = "single-numa-node";

  /** The topology manager's own limit. */
  public static final int MAX_ZONES = 8;

  private static final String POLICY = "topologyManagerPolicy";
  private static final String SCOPE = "topologyManagerScope";
  private static final String COUNTED_PODS = "hollowmark.io/countedPods";
  private static final Pattern ZONE_NAME = Pattern.compile("node-(\\d{1,2})");

  /** What the kubelet aligns as one. */
  public enum Scope {
    CONTAINER,
    POD
  }

  /**
   * One NUMA node. Amounts are in the units of {@link Amounts}; a resource may be listed with none
   * left.
   *
   * @param distances to other zones, by their number
   */
  public record Zone(
      int number,
      Map<String, Long> capacity,
      Map<String, Long> available,
      Map<Integer, Integer> distances) {
    /** A zone in which everything is available. */
    public static Zone of(int number, Map<String, Quantity> resources) {
      Amounts amounts = Amounts.of(resources);
      Map<String, Long> capacity = Maps.toMap(resources.keySet(), amounts::get);
      return new Zone(number, capacity, capacity, Map.of());
    }

    /** The zone once so much of it is taken. */
    public Zone less(Amounts taken) {
      return new Zone(
          number,
          capacity,
          Maps.toMap(
              available.keySet(),
              name -> Math.max(0, available.getOrDefault(name, 0L) - taken.get(name))),
          distances);
    }
  }

  /** Whether the kubelet rejects a pod that it cannot align on one zone. */
  public boolean strict() {
    return policy.equals(SINGLE_NUMA_NODE);
  }

  /** The topology once a pod holds its shares, which are by zone number. */
  public NumaTopology less(Map<Integer, Amounts> shares) {
    return shares.isEmpty()
        ? this
        : new NumaTopology(
            node,
            policy,
            scope,
            zones.stream()
                .map(zone -> zone.less(shares.getOrDefault(zone.number(), Amounts.NONE)))
                .toList(),
            countedPods);
  }

  public NumaTopology counting(Set<String> podUids) {
    return new NumaTopology(node, policy, scope, zones, Optional.of(ImmutableSet.copyOf(podUids)));
  }

  /**
   * Reads an object. Attributes win over the older {@code topologyPolicies}; zones that are not
   * NUMA nodes named {@code node-N} are passed over.
   *
   * @throws BadInput if an amount is not a quantity
   */
  public static NumaTopology read(Unstructured object) {
    JsonNode tree = ToJson.message(object);
    Map<String, String> attributes = new LinkedHashMap<>();
    tree.path("attributes")
        .forEach(each -> attributes.put(each.path("name").asText(), each.path("value").asText()));
    String legacy = tree.path("topologyPolicies").path(0).asText();
    String policy =
        attributes.getOrDefault(
            POLICY,
            legacy.startsWith("SingleNUMANode")
                ? SINGLE_NUMA_NODE
                : legacy.startsWith("Restricted")
                    ? "restricted"
                    : legacy.startsWith("BestEffort") ? "best-effort" : "none");
    String scope =
        attributes.getOrDefault(SCOPE, legacy.endsWith("PodLevel") ? "pod" : "container");
    List<Zone> zones = new ArrayList<>();
    for (JsonNode zone : tree.path("zones")) {
      if (zone.path("type").asText().equals("Node")) {
        number(zone).ifPresent(number -> zones.add(readZone(number, zone)));
      }
    }
    zones.sort(comparingInt(Zone::number));
    return new NumaTopology(
        object.getMetadata().getName(),
        policy,
        scope.equals("pod") ? Scope.POD : Scope.CONTAINER,
        List.copyOf(zones),
        Optional.ofNullable(attributes.get(COUNTED_PODS))
            .map(
                uids ->
                    ImmutableSet.copyOf(Splitter.on(',').omitEmptyStrings().splitToList(uids))));
  }

  /** The object, with no metadata but its name. */
  public Unstructured toObject() {
    ObjectNode tree = Json.object();
    tree.putObject("metadata").put("name", node);
    ArrayNode attributes = tree.putArray("attributes");
    attributes.addObject().put("name", POLICY).put("value", policy);
    attributes
        .addObject()
        .put("name", SCOPE)
        .put("value", scope == Scope.POD ? "pod" : "container");
    countedPods.ifPresent(
        uids ->
            attributes
                .addObject()
                .put("name", COUNTED_PODS)
                .put("value", String.join(",", new TreeSet<>(uids))));
    ArrayNode written = tree.putArray("zones");
    zones.forEach(zone -> writeZone(zone, written.addObject()));
    return FromJson.STRICT.object(KIND, tree);
  }

  /** A CustomResourceDefinition under which a server stores these objects. */
  public static Unstructured definition() {
    ObjectNode tree = Json.object();
    // A server takes a group under k8s.io only with this annotation.
    tree.putObject("metadata")
        .put("name", KIND.resource())
        .putObject("annotations")
        .put("api-approved.kubernetes.io", "https://github.com/kubernetes/enhancements/pull/1870");
    ObjectNode spec = tree.putObject("spec").put("group", KIND.group()).put("scope", "Cluster");
    spec.putObject("names")
        .put("kind", KIND.name())
        .put("listKind", KIND.name() + "List")
        .put("plural", KIND.plural())
        .put("singular", "noderesourcetopology");
    spec.putArray("versions")
        .addObject()
        .put("name", KIND.version())
        .put("served", true)
        .put("storage", true)
        .putObject("schema")
        .putObject("openAPIV3Schema")
        .put("type", "object")
        .put("x-kubernetes-preserve-unknown-fields", true);
    return FromJson.STRICT.object(Kinds.CUSTOM_RESOURCE_DEFINITION, tree);
  }

  private static OptionalInt number(JsonNode named) {
    Matcher name = ZONE_NAME.matcher(named.path("name").asText());
    return name.matches() ? OptionalInt.of(Integer.parseInt(name.group(1))) : OptionalInt.empty();
  }

  private static Zone readZone(int number, JsonNode zone) {
    Map<Integer, Integer> distances = new LinkedHashMap<>();
    for (JsonNode cost : zone.path("costs")) {
      number(cost).ifPresent(other -> distances.put(other, cost.path("value").asInt()));
    }
    return new Zone(
        number,
        amounts(zone, "capacity"),
        amounts(zone, "available"),
        ImmutableMap.copyOf(distances));
  }

  private static Map<String, Long> amounts(JsonNode zone, String field) {
    Map<String, Quantity> quantities = new LinkedHashMap<>();
    for (JsonNode resource : zone.path("resources")) {
      quantities.put(
          resource.path("name").asText(), Quantities.parse(resource.path(field).asText("0")));
    }
    return Maps.toMap(quantities.keySet(), Amounts.of(quantities)::get);
  }

  private static void writeZone(Zone zone, ObjectNode into) {
    into.put("name", "node-" + zone.number()).put("type", "Node");
    new TreeMap<>(zone.distances())
        .forEach(
            (other, distance) ->
                into.withArrayProperty("costs")
                    .addObject()
                    .put("name", "node-" + other)
                    .put("value", distance));
    new TreeMap<>(zone.capacity())
        .forEach(
            (name, capacity) ->
                into.withArrayProperty("resources")
                    .addObject()
                    .put("name", name)
                    .put("capacity", spelt(name, capacity))
                    .put("allocatable", spelt(name, capacity))
                    .put("available", spelt(name, zone.available().getOrDefault(name, 0L))));
  }

  private static String spelt(String resource, long amount) {
    return (resource.equals(Amounts.CPU) ? Quantities.ofMillis(amount) : Quantities.ofBytes(amount))
        .getString();
  }
}
