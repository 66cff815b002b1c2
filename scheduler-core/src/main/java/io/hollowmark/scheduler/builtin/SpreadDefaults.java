package io.hollowmark.scheduler.builtin;

import com.google.common.collect.ImmutableMap;
import io.hollowmark.k8s.core.v1.TopologySpreadConstraint;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.object.WellKnownLabels;
import io.hollowmark.kube.select.Requirement;
import io.hollowmark.kube.select.Selector;
import io.hollowmark.kube.yaml.Value;
import io.hollowmark.scheduler.plugin.ClusterHandle;
import io.hollowmark.scheduler.plugin.PodView;
import io.hollowmark.scheduler.plugin.Watched;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The constraints of a pod that states none. They spread it among the pods that share its Services
 * and its controller.
 */
final class SpreadDefaults {
  private static final List<TopologySpreadConstraint> SYSTEM =
      List.of(soft(WellKnownLabels.HOSTNAME, 3), soft(WellKnownLabels.ZONE, 5));

  private final boolean system;
  private final List<TopologySpreadConstraint> constraints;
  private final Watched<Selector> services;
  private final Map<String, Watched<Selector>> controllers;

  SpreadDefaults(Value arguments, ClusterHandle cluster) {
    Value listed = arguments.get("defaultConstraints");
    system =
        arguments
            .get("defaultingType")
            .optional()
            .map(type -> type.oneOf("System", "List").equals("System"))
            .orElse(true);
    if (system && !listed.list().isEmpty()) {
      throw listed.error("defaultConstraints needs \"defaultingType: List\"");
    }
    constraints = system ? SYSTEM : listed.list().stream().map(SpreadDefaults::read).toList();
    services =
        cluster.watch(Kinds.SERVICE, service -> Selector.of(service.getSpec().getSelectorMap()));
    controllers =
        ImmutableMap.of(
            "v1/ReplicationController",
                cluster.watch(
                    Kinds.REPLICATION_CONTROLLER,
                    controller -> Selector.of(controller.getSpec().getSelectorMap())),
            "apps/v1/ReplicaSet",
                cluster.watch(Kinds.REPLICA_SET, set -> Selector.of(set.getSpec().getSelector())),
            "apps/v1/StatefulSet",
                cluster.watch(Kinds.STATEFUL_SET, set -> Selector.of(set.getSpec().getSelector())));
  }

  /** Whether they are Kubernetes' own, which also apply to nodes that lack one of the labels. */
  boolean system() {
    return system;
  }

  List<SpreadConstraint> rulesFor(PodView pod, String whenUnsatisfiable) {
    List<TopologySpreadConstraint> wanted =
        constraints.stream()
            .filter(each -> each.getWhenUnsatisfiable().equals(whenUnsatisfiable))
            .toList();
    Selector siblings = wanted.isEmpty() ? Selector.EVERYTHING : siblings(pod);
    return siblings.requirements().isEmpty()
        ? List.of()
        : wanted.stream()
            .map(constraint -> SpreadConstraint.of(pod, constraint, siblings))
            .toList();
  }

  private Selector siblings(PodView pod) {
    List<Requirement> all = new ArrayList<>();
    for (Selector service : services.in(pod.namespace())) {
      if (service.matches(pod.labels())) {
        all.addAll(service.requirements());
      }
    }
    ObjectMetas.controller(pod.pod().getMetadata())
        .flatMap(
            owner ->
                Optional.ofNullable(controllers.get(owner.getApiVersion() + "/" + owner.getKind()))
                    .flatMap(kind -> kind.get(pod.namespace(), owner.getName())))
        .ifPresent(selector -> all.addAll(selector.requirements()));
    return new Selector(all);
  }

  private static TopologySpreadConstraint read(Value entry) {
    entry.get("maxSkew").integer(1, Integer.MAX_VALUE);
    entry.get("topologyKey").text();
    entry.get("whenUnsatisfiable").oneOf(PodTopologySpread.HARD, PodTopologySpread.SOFT);
    if (entry.get("labelSelector").present()) {
      throw entry
          .get("labelSelector")
          .error("a default constraint has no labelSelector: each pod's is deduced");
    }
    return (TopologySpreadConstraint) entry.message(TopologySpreadConstraint.newBuilder());
  }

  private static TopologySpreadConstraint soft(String key, int maxSkew) {
    return TopologySpreadConstraint.newBuilder()
        .setTopologyKey(key)
        .setMaxSkew(maxSkew)
        .setWhenUnsatisfiable(PodTopologySpread.SOFT)
        .build();
  }
}
