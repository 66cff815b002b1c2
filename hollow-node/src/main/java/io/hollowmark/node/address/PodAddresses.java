package io.hollowmark.node.address;

import com.google.common.collect.Lists;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.NodeSpec;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * Hands out the addresses of one node's pod ranges. An address is never held by two pods. Confined
 * to the node's loop.
 */
public final class PodAddresses {
  private final List<String> shared;
  private final Set<String> held = new LinkedHashSet<>();
  private List<IpRange> ranges;

  /** Addresses are given in turn, so that a released one rests as long as possible. */
  private int lastOffset;

  /**
   * @param shared the addresses that every pod gets; empty if each gets its own
   */
  public PodAddresses(List<IpRange> ranges, List<String> shared) {
    this.ranges = ranges;
    this.shared = shared;
  }

  /** The ranges that a Node states. */
  public static List<IpRange> rangesOf(Node node) {
    NodeSpec spec = node.getSpec();
    List<String> stated =
        spec.getPodCIDRsCount() > 0 || spec.getPodCIDR().isEmpty()
            ? spec.getPodCIDRsList()
            : List.of(spec.getPodCIDR());
    return stated.stream().map(IpRange::containing).toList();
  }

  /** Moves to the Node's ranges, if it states any. Pods keep what they have. */
  public void follow(Node node) {
    List<IpRange> stated = rangesOf(node);
    if (!stated.isEmpty() && !stated.equals(ranges)) {
      ranges = stated;
      lastOffset = 0;
    }
  }

  public List<IpRange> ranges() {
    return ranges;
  }

  /** An address of the first range that {@link #take} never gives, for the node's own use. */
  public String reserved() {
    return ranges.get(0).address(0);
  }

  /** Returns one free address of each range, or none when a range is used up. */
  public List<String> take() {
    if (!shared.isEmpty()) {
      return shared;
    }
    int usable = ranges.stream().mapToInt(range -> range.parts(range.bits()) - 2).min().orElse(0);
    for (int tried = 0; tried < usable; tried++) {
      lastOffset = lastOffset % usable + 1;
      List<String> addresses =
          List.copyOf(Lists.transform(ranges, range -> range.address(lastOffset)));
      if (Collections.disjoint(held, addresses)) {
        held.addAll(addresses);
        return addresses;
      }
    }
    return List.of();
  }

  /** Notes the addresses of a pod that ran before the node started. */
  public void hold(List<String> addresses) {
    held.addAll(addresses);
    addresses.forEach(
        address -> lastOffset = Math.max(lastOffset, ranges.get(0).offsetOf(address).orElse(0)));
  }

  public void release(List<String> addresses) {
    addresses.forEach(held::remove);
  }

  public int held() {
    return held.size();
  }
}
