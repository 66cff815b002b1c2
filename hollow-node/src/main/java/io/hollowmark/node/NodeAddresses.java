package io.hollowmark.node;

import com.google.common.net.InetAddresses;
import java.util.BitSet;
import java.util.Optional;

/** One node's own address and the pool of its pods' addresses. Confined to the node's loop. */
final class NodeAddresses {
  private static final int FIRST_NODE = 0x7f400001;
  private static final int FIRST_RANGE = 0xf0000000;
  private static final int POD_ADDRESSES = 254;

  private final int index;
  private final BitSet held = new BitSet();

  private NodeAddresses(int index) {
    this.index = index;
  }

  /** Node <i>i</i> takes the <i>i</i>-th /24 of 240.0.0.0/4. */
  static NodeAddresses of(int index) {
    return new NodeAddresses(index);
  }

  String node() {
    return text(FIRST_NODE + index);
  }

  /** Returns a free address, or empty when the range is used up. */
  Optional<String> take() {
    int free = held.nextClearBit(0);
    if (free >= POD_ADDRESSES) {
      return Optional.empty();
    }
    held.set(free);
    return Optional.of(text(first() + free));
  }

  /** Marks an address as held or free. One outside the range is none of our business. */
  void mark(String address, boolean inUse) {
    for (int i = 0; i < POD_ADDRESSES; i++) {
      if (text(first() + i).equals(address)) {
        held.set(i, inUse);
        return;
      }
    }
  }

  private int first() {
    return FIRST_RANGE + (index << 8) + 1;
  }

  private static String text(int address) {
    return InetAddresses.fromInteger(address).getHostAddress();
  }
}
