package io.hollowmark.apiserver.request;

import com.google.common.base.Splitter;
import com.google.common.collect.Iterables;
import com.google.common.net.InetAddresses;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.runtime.http.ListenOptions;
import io.hollowmark.runtime.loop.CannotRun;
import io.hollowmark.runtime.pki.CertificateAuthority;
import io.hollowmark.runtime.pki.Trust;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.List;
import java.util.stream.Stream;

/**
 * Where a server listens.
 *
 * @param port 0 for any free one
 */
public record Listening(String address, int port) {
  public static final Listening LOOPBACK = new Listening("127.0.0.1", 0);

  public Listening {
    if (!InetAddresses.isInetAddress(address)) {
      throw new BadInput("--bind-address: \"" + address + "\" is not an IP address");
    }
    if (port < 0 || port > 65535) {
      throw new BadInput(port + " is not a port: give 0 to 65535");
    }
  }

  /** The address at which a client on this machine finds the server. */
  public String dialAddress() {
    return InetAddresses.forString(address).isAnyLocalAddress() ? LOOPBACK.address : address;
  }

  /** For a port with TLS, whose certificate this authority signs. */
  public ListenOptions secure(CertificateAuthority authority, Trust clients) {
    return new ListenOptions(
        address, port, dialAddress(), new ListenOptions.Tls(authority.server(names()), clients));
  }

  public ListenOptions plain() {
    return new ListenOptions(address, port, dialAddress(), null);
  }

  /** What the server's certificate must cover. */
  private List<String> names() {
    return Stream.concat(
            Stream.of("localhost", LOOPBACK.address, dialAddress()),
            dialAddress().equals(address) ? Stream.empty() : machineAddresses())
        .distinct()
        .toList();
  }

  private static Stream<String> machineAddresses() {
    try {
      return NetworkInterface.networkInterfaces()
          .flatMap(NetworkInterface::inetAddresses)
          .filter(each -> !each.isLinkLocalAddress())
          .map(each -> Iterables.get(Splitter.on('%').split(each.getHostAddress()), 0));
    } catch (SocketException e) {
      throw new CannotRun("cannot list this machine's addresses: " + e.getMessage(), e);
    }
  }
}
