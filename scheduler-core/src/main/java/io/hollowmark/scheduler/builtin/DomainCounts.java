package io.hollowmark.scheduler.builtin;

import io.hollowmark.scheduler.plugin.Cohort;
import io.hollowmark.scheduler.plugin.NodeView;
import java.util.LinkedHashMap;
import java.util.Map;

/** Sums by topology domain. A domain is the nodes that have one value of one label. */
final class DomainCounts {
  private final Map<String, Map<String, long[]>> byKey = new LinkedHashMap<>();

  /** Adds so much for each pod of the cohort, in the domain of its node. */
  void add(String key, Cohort cohort, long each) {
    Map<String, long[]> domains = byKey.computeIfAbsent(key, unused -> new LinkedHashMap<>());
    cohort.forEachNode(
        (node, pods) -> {
          String value = node.labels().get(key);
          if (value != null) {
            domains.computeIfAbsent(value, unused -> new long[1])[0] += each * pods;
          }
        });
  }

  boolean isEmpty() {
    return byKey.values().stream().allMatch(Map::isEmpty);
  }

  /** The sum in the node's domain of this key. */
  long at(NodeView node, String key) {
    Map<String, long[]> domains = byKey.get(key);
    long[] sum = domains == null ? null : domains.get(node.labels().get(key));
    return sum == null ? 0 : sum[0];
  }

  /** The sum over all the domains that the node is in. */
  long at(NodeView node) {
    long sum = 0;
    for (String key : byKey.keySet()) {
      sum += at(node, key);
    }
    return sum;
  }

  long total() {
    return byKey.values().stream()
        .flatMap(domains -> domains.values().stream())
        .mapToLong(sum -> sum[0])
        .sum();
  }
}
