package io.hollowmark.node.address;

import com.google.common.base.Splitter;
import com.google.common.net.InetAddresses;
import com.google.common.primitives.Ints;
import io.hollowmark.kube.failure.BadInput;
import java.math.BigInteger;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.util.List;
import java.util.OptionalInt;

/** A block of IPv4 or IPv6 addresses, always in canonical form. */
public record IpRange(BigInteger first, int prefix, boolean v6) {
  /** Refuses a range whose address has bits beyond the prefix, and names the one that was meant. */
  public static IpRange parse(String text) {
    IpRange range = containing(text);
    if (!range.first.equals(host(text.substring(0, text.indexOf('/'))).first)) {
      throw new BadInput(text + " is not the start of its range: write " + range);
    }
    return range;
  }

  /** The range that {@code ADDRESS/PREFIX} lies in, as the API server reads a Node's. */
  public static IpRange containing(String text) {
    List<String> parts = Splitter.on('/').splitToList(text);
    Integer prefix =
        parts.size() == 2 && InetAddresses.isInetAddress(parts.get(0))
            ? Ints.tryParse(parts.get(1))
            : null;
    if (prefix == null || prefix < 0 || prefix > host(parts.get(0)).bits()) {
      throw new BadInput(
          "\"" + text + "\" is not an address range: write one such as 10.0.0.0/16 or fd00::/48");
    }
    IpRange host = host(parts.get(0));
    int spare = host.bits() - prefix;
    return new IpRange(host.first.shiftRight(spare).shiftLeft(spare), prefix, host.v6);
  }

  /** The range of one address. */
  public static IpRange host(String text) {
    InetAddress address = InetAddresses.forString(text);
    boolean v6 = address instanceof Inet6Address;
    return new IpRange(InetAddresses.toBigInteger(address), v6 ? 128 : 32, v6);
  }

  public int bits() {
    return v6 ? 128 : 32;
  }

  /** How many ranges with the longer prefix it holds, up to 2<sup>30</sup>. */
  public int parts(int longer) {
    return 1 << Math.min(30, longer - prefix);
  }

  public IpRange part(int index, int longer) {
    return new IpRange(first.add(BigInteger.valueOf(index).shiftLeft(bits() - longer)), longer, v6);
  }

  public String address(int offset) {
    BigInteger value = first.add(BigInteger.valueOf(offset));
    return InetAddresses.toAddrString(
        v6 ? InetAddresses.fromIPv6BigInteger(value) : InetAddresses.fromIPv4BigInteger(value));
  }

  /**
   * The indexes of the parts with the longer prefix that the other range touches. It may be empty.
   */
  public com.google.common.collect.Range<Integer> touchedBy(IpRange other, int longer) {
    if (v6 != other.v6) {
      return com.google.common.collect.Range.closedOpen(0, 0);
    }
    BigInteger last =
        other.first.add(BigInteger.ONE.shiftLeft(bits() - other.prefix)).subtract(BigInteger.ONE);
    return com.google.common.collect.Range.closedOpen(
        clamp(index(other.first, longer), longer),
        clamp(index(last, longer).add(BigInteger.ONE), longer));
  }

  /** Where an address lies in the range, if it does. */
  public OptionalInt offsetOf(String address) {
    var touched = touchedBy(host(address), bits());
    return touched.isEmpty() ? OptionalInt.empty() : OptionalInt.of(touched.lowerEndpoint());
  }

  private BigInteger index(BigInteger address, int longer) {
    return address.subtract(first).shiftRight(bits() - longer);
  }

  private int clamp(BigInteger index, int longer) {
    return index.max(BigInteger.ZERO).min(BigInteger.valueOf(parts(longer))).intValue();
  }

  @Override
  public String toString() {
    return address(0) + "/" + prefix;
  }
}
