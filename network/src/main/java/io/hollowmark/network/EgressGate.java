package io.hollowmark.network;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.net.HostAndPort;
import com.google.common.net.InetAddresses;
import com.google.common.util.concurrent.ThreadFactoryBuilder;
import io.hollowmark.runtime.loop.CannotRun;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The HTTP CONNECT proxy that kube-apiserver's egress selector sends its connections through: to
 * webhooks, aggregated APIs, kubelets, and proxied pods and Services. Objects choose those
 * addresses, and on this machine's network they would be somebody else's, so only loopback passes.
 */
public final class EgressGate implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(EgressGate.class);
  private static final Pattern CONNECT = Pattern.compile("CONNECT (\\S+:\\d{1,5}) HTTP/");
  private static final int LONGEST_HEAD = 4096;

  private final Path socket;
  private final Function<String, Optional<InetAddress>> route;
  private final ServerSocketChannel server;
  private final ExecutorService threads =
      Executors.newCachedThreadPool(
          new ThreadFactoryBuilder().setNameFormat("egress-%d").setDaemon(true).build());

  /**
   * @param route gives the address to connect to for a host, or none to refuse it
   */
  public EgressGate(Path socket, Function<String, Optional<InetAddress>> route) {
    this.socket = socket;
    this.route = route;
    try {
      server =
          ServerSocketChannel.open(StandardProtocolFamily.UNIX)
              .bind(UnixDomainSocketAddress.of(socket));
    } catch (IOException e) {
      throw new CannotRun("cannot listen on " + socket + ": " + e.getMessage(), e);
    }
    threads.execute(this::accept);
  }

  /** It looks no name up, since that too would leave the machine. */
  public static Optional<InetAddress> loopbackOnly(String host) {
    return Optional.of(host.equalsIgnoreCase("localhost") ? "127.0.0.1" : host)
        .filter(InetAddresses::isInetAddress)
        .map(InetAddresses::forString)
        .filter(InetAddress::isLoopbackAddress);
  }

  public Path socket() {
    return socket;
  }

  @Override
  public void close() throws IOException {
    server.close();
    threads.shutdownNow();
  }

  private void accept() {
    try {
      while (true) {
        SocketChannel caller = server.accept();
        threads.execute(() -> serve(caller));
      }
    } catch (IOException closed) {
      LOG.debug("the gate has closed", closed);
    }
  }

  private void serve(SocketChannel caller) {
    try (caller) {
      Matcher request = CONNECT.matcher(head(caller));
      Optional<InetSocketAddress> target =
          request.lookingAt() ? destination(request.group(1)) : Optional.empty();
      if (target.isEmpty()) {
        answer(caller, "403 Hollowmark lets kube-apiserver reach only loopback addresses");
        return;
      }
      try (SocketChannel callee = SocketChannel.open()) {
        try {
          callee.connect(target.get());
        } catch (IOException refused) {
          answer(caller, "502 " + refused.getMessage());
          return;
        }
        answer(caller, "200 OK");
        threads.execute(() -> relay(caller, callee));
        relay(callee, caller);
      }
    } catch (IOException e) {
      LOG.debug("a caller has left", e);
    }
  }

  private Optional<InetSocketAddress> destination(String authority) {
    try {
      HostAndPort wanted = HostAndPort.fromString(authority);
      return route
          .apply(wanted.getHost())
          .map(host -> new InetSocketAddress(host, wanted.getPort()));
    } catch (IllegalArgumentException | IllegalStateException malformed) {
      return Optional.empty();
    }
  }

  /** The caller sends nothing more until it has our answer. */
  private static String head(SocketChannel caller) throws IOException {
    ByteBuffer buffer = ByteBuffer.allocate(LONGEST_HEAD);
    String head = "";
    while (!head.endsWith("\r\n\r\n") && caller.read(buffer) > 0) {
      head = new String(buffer.array(), 0, buffer.position(), ISO_8859_1);
    }
    return head;
  }

  private static void answer(SocketChannel caller, String status) throws IOException {
    caller.write(ISO_8859_1.encode("HTTP/1.1 " + status + "\r\n\r\n"));
  }

  private static void relay(SocketChannel from, SocketChannel to) {
    ByteBuffer buffer = ByteBuffer.allocate(16 << 10);
    try (to) {
      while (from.read(buffer.clear()) >= 0) {
        buffer.flip();
        while (buffer.hasRemaining()) {
          to.write(buffer);
        }
      }
    } catch (IOException e) {
      LOG.debug("one side has left", e);
    }
  }
}
