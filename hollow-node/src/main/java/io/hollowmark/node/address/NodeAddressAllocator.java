package io.hollowmark.node.address;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import com.google.common.net.InetAddresses;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.NodeAddress;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;

/**
 * Gives each node of a fleet its slot. Node <i>i</i> takes the <i>i</i>-th slot that no other node
 * of the cluster touches, and a node that exists keeps its own; so every shard reaches the same
 * answer alone.
 */
public final class NodeAddressAllocator {
  private final AddressPlan plan;
  private final RangeSet<Integer> foreign = TreeRangeSet.create();
  private final Set<Integer> taken = new LinkedHashSet<>();
  private final Queue<Integer> released = new ArrayDeque<>();
  private final Map<String, Integer> byName = new LinkedHashMap<>();
  private int next;

  /**
   * @param names the fleet's nodes, those of other shards too
   * @param existing the cluster's Nodes
   */
  public NodeAddressAllocator(AddressPlan plan, List<String> names, List<Node> existing) {
    this.plan = plan;
    checkRoom(plan, names.size());
    Set<String> ours = new LinkedHashSet<>(names);
    for (Node node : existing) {
      List<String> addresses =
          node.getStatus().getAddressesList().stream()
              .map(NodeAddress::getAddress)
              .filter(InetAddresses::isInetAddress)
              .toList();
      if (ours.contains(node.getMetadata().getName())) {
        addresses.stream()
            .limit(1)
            .flatMapToInt(address -> plan.slotOf(address).stream())
            .filter(taken::add)
            .forEach(slot -> byName.put(node.getMetadata().getName(), slot));
      } else {
        addresses.forEach(address -> foreign.addAll(plan.slotsTouchedBy(IpRange.host(address))));
        PodAddresses.rangesOf(node).forEach(range -> foreign.addAll(plan.slotsTouchedBy(range)));
      }
    }
    List<String> displaced = new ArrayList<>();
    for (String name : names) {
      int slot = advance();
      if (byName.containsKey(name)) {
        if (!taken.contains(slot) && slot < plan.slots()) {
          released.add(slot);
        }
      } else if (slot < plan.slots() && taken.add(slot)) {
        byName.put(name, slot);
      } else {
        displaced.add(name);
      }
    }
    assign(displaced);
  }

  /** Refuses more nodes than the ranges could ever hold. */
  public static void checkRoom(AddressPlan plan, long nodes) {
    if (nodes > plan.slots()) {
      throw plan.tooSmallFor(nodes);
    }
  }

  public int of(String name) {
    return requireNonNull(byName.get(name));
  }

  /**
   * Finds slots for all these nodes, or for none. A released slot comes last, since pods may still
   * show its addresses.
   */
  public void assign(List<String> names) {
    List<Integer> found = new ArrayList<>();
    while (found.size() < names.size()) {
      int slot = advance();
      if (slot >= plan.slots() && released.isEmpty()) {
        released.addAll(found);
        throw plan.tooSmallFor((long) byName.size() + names.size());
      }
      if (slot >= plan.slots()) {
        found.add(released.remove());
      } else if (taken.add(slot)) {
        found.add(slot);
      }
    }
    for (int i = 0; i < names.size(); i++) {
      byName.put(names.get(i), found.get(i));
    }
  }

  public void release(String name) {
    released.add(requireNonNull(byName.remove(name)));
  }

  private int advance() {
    var blocked = foreign.rangeContaining(next);
    int slot = blocked == null ? next : blocked.upperEndpoint();
    next = Math.min(slot + 1, plan.slots());
    return slot;
  }
}
