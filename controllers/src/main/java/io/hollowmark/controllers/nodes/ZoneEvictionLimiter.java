package io.hollowmark.controllers.nodes;

import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.kube.object.Nodes;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Chooses the unhealthy nodes that may start to evict, at upstream's pace: one every 10 s in a
 * zone; one every 100 s in a zone that has lost 55% of its nodes, or none if it has no more than
 * 50; and none at all when every node is down, since then the fault is more likely the control
 * plane's.
 */
final class ZoneEvictionLimiter {
  private static final Duration NORMAL = Duration.ofSeconds(10);
  private static final Duration REDUCED = Duration.ofSeconds(100);
  private static final double UNHEALTHY_SHARE = 0.55;
  private static final int LARGE_ZONE = 50;

  private final Map<String, Instant> lastByZone = new LinkedHashMap<>();

  static boolean allDown(Collection<Node> nodes) {
    return nodes.stream().noneMatch(Nodes::ready);
  }

  /** At most one node a zone. */
  List<Node> admit(Collection<Node> nodes, Instant now) {
    List<Node> admitted = new ArrayList<>();
    nodes.stream()
        .collect(Collectors.groupingBy(Nodes::zone, LinkedHashMap::new, Collectors.toList()))
        .forEach(
            (zone, members) -> {
              List<Node> down =
                  members.stream().filter(node -> NodeHealth.unhealthy(node).isPresent()).toList();
              boolean partial =
                  down.size() > 2
                      && down.size() < members.size()
                      && down.size() >= UNHEALTHY_SHARE * members.size();
              if ((!partial || members.size() > LARGE_ZONE)
                  && !lastByZone
                      .getOrDefault(zone, Instant.EPOCH)
                      .plus(partial ? REDUCED : NORMAL)
                      .isAfter(now)) {
                down.stream()
                    .filter(node -> !NodeHealth.evicting(node))
                    .findFirst()
                    .ifPresent(
                        node -> {
                          lastByZone.put(zone, now);
                          admitted.add(node);
                        });
              }
            });
    return admitted;
  }
}
