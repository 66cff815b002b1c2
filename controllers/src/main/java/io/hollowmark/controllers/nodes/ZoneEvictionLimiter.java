package io.hollowmark.controllers.nodes;

import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.kube.object.Nodes;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.object.WellKnownLabels;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the unhealthy nodes that may start to evict, at upstream's pace: one every 10 s in a
 * zone; one every 100 s in a zone that has lost 55% of its nodes, or none if it has no more than
 * 50; and none at all when every node is down, since then the fault is more likely the control
 * plane's. Nodes with the label that excludes them from disruption checks are evicted, but not
 * counted.
 */
final class ZoneEvictionLimiter {
  private static final String EXCLUDED = "node.kubernetes.io/exclude-disruption";
  private static final Duration NORMAL = Duration.ofSeconds(10);
  private static final Duration REDUCED = Duration.ofSeconds(100);
  private static final double UNHEALTHY_SHARE = 0.55;
  private static final int LARGE_ZONE = 50;

  private static final class Zone {
    /** The unhealthy nodes that do not evict yet, in the order in which they failed. */
    final Set<String> waiting = new LinkedHashSet<>();

    int size;
    int down;
    Instant lastAdmission = Instant.EPOCH;

    /** Empty while no node may start to evict. */
    Optional<Instant> nextAdmission() {
      boolean partial = down > 2 && down < size && down >= UNHEALTHY_SHARE * size;
      return waiting.isEmpty() || (partial && size <= LARGE_ZONE)
          ? Optional.empty()
          : Optional.of(lastAdmission.plus(partial ? REDUCED : NORMAL));
    }
  }

  private final Map<String, Zone> zones = new LinkedHashMap<>();
  private int counted;
  private int down;

  void changed(@Nullable Node before, @Nullable Node after) {
    if (before != null) {
      count(before, -1);
      if (after == null || !waits(after) || !zone(after).equals(zone(before))) {
        zone(before).waiting.remove(ObjectMetas.key(before));
      }
    }
    if (after != null) {
      count(after, 1);
      if (waits(after)) {
        zone(after).waiting.add(ObjectMetas.key(after));
      }
    }
  }

  boolean allDown() {
    return counted > 0 && down == counted;
  }

  /** At most one node a zone. */
  List<String> admit(Instant now) {
    List<String> admitted = new ArrayList<>();
    for (Zone zone : zones.values()) {
      if (!allDown() && zone.nextAdmission().filter(time -> !time.isAfter(now)).isPresent()) {
        String node = zone.waiting.iterator().next();
        zone.waiting.remove(node);
        zone.lastAdmission = now;
        admitted.add(node);
      }
    }
    return admitted;
  }

  Optional<Instant> nextAdmission() {
    return zones.values().stream()
        .filter(zone -> !allDown())
        .flatMap(zone -> zone.nextAdmission().stream())
        .min(Comparator.naturalOrder());
  }

  private static boolean waits(Node node) {
    return NodeTaints.unhealthy(node).isPresent() && !NodeTaints.evicting(node);
  }

  private void count(Node node, int sign) {
    if (!node.getMetadata().containsLabels(EXCLUDED)) {
      int isDown = Nodes.ready(node) ? 0 : sign;
      Zone zone = zone(node);
      zone.size += sign;
      zone.down += isDown;
      counted += sign;
      down += isDown;
    }
  }

  private Zone zone(Node node) {
    return zones.computeIfAbsent(
        node.getMetadata().getLabelsOrDefault(WellKnownLabels.REGION, "") + "/" + Nodes.zone(node),
        key -> new Zone());
  }
}
