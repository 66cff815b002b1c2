package io.hollowmark.apiserver.cel;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.Strings;
import com.google.common.net.HostAndPort;
import com.google.common.net.InetAddresses;
import java.math.BigInteger;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.URI;

/**
 * Kubernetes' CEL functions for URLs, IP addresses and CIDR ranges. None of them looks a name up.
 */
final class NetworkFunctions {
  private record Cidr(InetAddress address, int prefixLength) {
    Cidr masked() {
      int hostBits = address.getAddress().length * Byte.SIZE - prefixLength;
      BigInteger network =
          InetAddresses.toBigInteger(address).shiftRight(hostBits).shiftLeft(hostBits);
      return new Cidr(
          address instanceof Inet4Address
              ? InetAddresses.fromIPv4BigInteger(network)
              : InetAddresses.fromIPv6BigInteger(network),
          prefixLength);
    }

    boolean containsIp(InetAddress other) {
      return other.getClass() == address.getClass()
          && new Cidr(other, prefixLength).masked().equals(masked());
    }

    boolean containsRange(Cidr other) {
      return other.prefixLength >= prefixLength && containsIp(other.address);
    }
  }

  private NetworkFunctions() {}

  static void addTo(FunctionTable table) {
    table.global("url", String.class, NetworkFunctions::url);
    table.global(
        "isURL", String.class, text -> KubernetesLibrary.parses(NetworkFunctions::url, text));
    table.member("getScheme", URI.class, url -> Strings.nullToEmpty(url.getScheme()));
    table.member("getHost", URI.class, NetworkFunctions::host);
    table.member("getHostname", URI.class, url -> HostAndPort.fromString(host(url)).getHost());
    table.member(
        "getPort", URI.class, url -> url.getPort() < 0 ? "" : Integer.toString(url.getPort()));
    table.member("getEscapedPath", URI.class, url -> Strings.nullToEmpty(url.getRawPath()));

    table.global("ip", String.class, NetworkFunctions::ip);
    table.global(
        "isIP", String.class, text -> KubernetesLibrary.parses(NetworkFunctions::ip, text));
    table.global("string", InetAddress.class, InetAddresses::toAddrString);
    table.member("family", InetAddress.class, ip -> ip instanceof Inet4Address ? 4L : 6L);
    table.member("isUnspecified", InetAddress.class, InetAddress::isAnyLocalAddress);
    table.member("isLoopback", InetAddress.class, InetAddress::isLoopbackAddress);
    table.member("isLinkLocalMulticast", InetAddress.class, InetAddress::isMCLinkLocal);
    table.member("isLinkLocalUnicast", InetAddress.class, InetAddress::isLinkLocalAddress);
    table.member(
        "isGlobalUnicast",
        InetAddress.class,
        ip ->
            !ip.isAnyLocalAddress()
                && !ip.isLoopbackAddress()
                && !ip.isMulticastAddress()
                && !ip.isLinkLocalAddress()
                && !(ip instanceof Inet4Address && InetAddresses.isMaximum(ip)));

    table.global("cidr", String.class, NetworkFunctions::cidr);
    table.global(
        "isCIDR", String.class, text -> KubernetesLibrary.parses(NetworkFunctions::cidr, text));
    table.global(
        "string",
        Cidr.class,
        range -> InetAddresses.toAddrString(range.address) + "/" + range.prefixLength);
    table.member("ip", Cidr.class, Cidr::address);
    table.member("masked", Cidr.class, Cidr::masked);
    table.member("prefixLength", Cidr.class, range -> (long) range.prefixLength);
    table.member("containsIP", Cidr.class, InetAddress.class, Cidr::containsIp);
    table.member(
        "containsIP", Cidr.class, String.class, (range, text) -> range.containsIp(ip(text)));
    table.member("containsCIDR", Cidr.class, Cidr.class, Cidr::containsRange);
    table.member(
        "containsCIDR", Cidr.class, String.class, (range, text) -> range.containsRange(cidr(text)));
  }

  /** An absolute URL or an absolute path. */
  private static URI url(String text) {
    URI url = URI.create(text);
    checkArgument(url.isAbsolute() || text.startsWith("/"), "invalid URI for request: %s", text);
    return url;
  }

  private static String host(URI url) {
    String authority = Strings.nullToEmpty(url.getAuthority());
    return authority.substring(authority.indexOf('@') + 1);
  }

  /** Neither a zone nor an IPv4-mapped address is allowed. */
  private static InetAddress ip(String text) {
    checkArgument(!text.contains("%"), "IP address %s with zone value is not allowed", text);
    InetAddress address = InetAddresses.forString(text);
    checkArgument(
        !(address instanceof Inet4Address) || !text.contains(":"),
        "IPv4-mapped IPv6 address %s is not allowed",
        text);
    return address;
  }

  private static Cidr cidr(String text) {
    int slash = text.indexOf('/');
    checkArgument(slash > 0, "network address %s has no '/'", text);
    InetAddress address = ip(text.substring(0, slash));
    int length = Integer.parseInt(text.substring(slash + 1));
    checkArgument(
        length >= 0 && length <= address.getAddress().length * Byte.SIZE,
        "network address %s has a prefix length out of range",
        text);
    return new Cidr(address, length);
  }
}
