package io.hollowmark.node.address;

import com.google.common.base.Joiner;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import io.hollowmark.kube.failure.BadInput;
import java.util.List;
import java.util.OptionalInt;

/**
 * Cuts the cluster's ranges into slots. A slot is one node address and one pod range of each
 * family.
 *
 * @param podRanges one, or one of each family
 * @param maskSize of a node's share of the only range, or of the IPv4 one of two
 * @param stated whether the user named the pod ranges, which lets nodes write {@code spec.podCIDR}
 */
public record AddressPlan(
    List<IpRange> podRanges, int maskSize, boolean stated, IpRange nodeRange, boolean sharedPodIp) {
  private static final int IPV4_MASK = 24;
  private static final int IPV6_MASK = 64;
  public static final AddressPlan DEFAULT =
      new AddressPlan(
          List.of(IpRange.parse("240.0.0.0/4")),
          IPV4_MASK,
          false,
          IpRange.parse("127.64.0.0/10"),
          false);

  public AddressPlan {
    if (podRanges.isEmpty()
        || podRanges.size() > 2
        || (podRanges.size() == 2 && podRanges.get(0).v6() == podRanges.get(1).v6())) {
      throw new BadInput("--cluster-cidr takes one range, or an IPv4 and an IPv6 range");
    }
    for (IpRange range : podRanges) {
      int mask = mask(podRanges, range, maskSize);
      if (mask < range.prefix() || mask > range.bits() - 2) {
        throw new BadInput(
            "cannot cut "
                + range
                + " into a /"
                + mask
                + " for each node: widen --cluster-cidr or change --node-cidr-mask-size");
      }
      if (!range.touchedBy(nodeRange, mask).isEmpty()) {
        throw new BadInput("--node-ip-range " + nodeRange + " overlaps --cluster-cidr " + range);
      }
    }
  }

  /** The mask size of a user who names none. */
  public static int usualMask(List<IpRange> podRanges) {
    return podRanges.stream().allMatch(IpRange::v6) ? IPV6_MASK : IPV4_MASK;
  }

  public int slots() {
    return Math.min(
        nodeAddresses(),
        podRanges.stream().mapToInt(range -> range.parts(mask(range))).min().orElseThrow());
  }

  public String nodeAddress(int slot) {
    return nodeRange.address(slot + 1);
  }

  public List<IpRange> podRanges(int slot) {
    return podRanges.stream().map(range -> range.part(slot, mask(range))).toList();
  }

  /** The slot that has this node address. */
  OptionalInt slotOf(String nodeAddress) {
    int slot = nodeRange.offsetOf(nodeAddress).orElse(0) - 1;
    return slot >= 0 && slot < slots() ? OptionalInt.of(slot) : OptionalInt.empty();
  }

  /** The slots that share an address with the range. */
  RangeSet<Integer> slotsTouchedBy(IpRange other) {
    RangeSet<Integer> slots = TreeRangeSet.create();
    podRanges.forEach(range -> slots.add(range.touchedBy(other, mask(range))));
    var offsets = nodeRange.touchedBy(other, nodeRange.bits());
    slots.add(
        com.google.common.collect.Range.closedOpen(
            offsets.lowerEndpoint() - 1, offsets.upperEndpoint() - 1));
    return slots;
  }

  BadInput tooSmallFor(long nodes) {
    String limit =
        slots() == nodeAddresses()
            ? "--node-ip-range " + nodeRange + " has room for " + slots() + ": widen it"
            : "--cluster-cidr "
                + Joiner.on(',').join(podRanges)
                + " has room for "
                + slots()
                + ": widen it, or raise --node-cidr-mask-size";
    return new BadInput(
        nodes
            + " nodes need addresses"
            + (nodes <= slots() ? " beside the cluster's other nodes" : "")
            + ", but "
            + limit);
  }

  private int nodeAddresses() {
    return Math.max(0, nodeRange.parts(nodeRange.bits()) - 2);
  }

  private int mask(IpRange range) {
    return mask(podRanges, range, maskSize);
  }

  private static int mask(List<IpRange> ranges, IpRange range, int maskSize) {
    return ranges.size() == 2 && range.v6() ? IPV6_MASK : maskSize;
  }
}
