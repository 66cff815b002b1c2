package io.hollowmark.controllers.nodes;

import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * When each node last gave a sign of life. As upstream, a heartbeat is dated by the monitor's next
 * look at it, since the node's own clock may be wrong.
 */
final class NodeHeartbeats {
  private final Set<String> sinceLastLook = new LinkedHashSet<>();

  /** The oldest first. */
  private final Map<String, Instant> last = new LinkedHashMap<>();

  void beat(String node) {
    sinceLastLook.add(node);
  }

  void forget(String node) {
    sinceLastLook.remove(node);
    last.remove(node);
  }

  void look(Instant now) {
    for (String node : sinceLastLook) {
      last.remove(node);
      last.put(node, now);
    }
    sinceLastLook.clear();
  }

  /** The nodes whose last heartbeat was at this time or before. */
  List<String> silentSince(Instant time) {
    return last.entrySet().stream()
        .takeWhile(node -> !node.getValue().isAfter(time))
        .map(Map.Entry::getKey)
        .toList();
  }

  boolean silentSince(String node, Instant time) {
    return !sinceLastLook.contains(node) && !last.getOrDefault(node, Instant.MAX).isAfter(time);
  }
}
