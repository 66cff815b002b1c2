package io.hollowmark.testkit;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/** A real etcd on loopback, which a test can kill and start again on the same data. */
public final class EtcdServer implements AutoCloseable {
  /**
   * Below the ports that the system hands out, which another test's connection could take before
   * etcd has started, or while it is down.
   */
  private static final int FIRST_PORT = 20_000;

  private static final int PORTS = 10_000;
  private static final AtomicInteger NEXT_PORT =
      new AtomicInteger((int) (ProcessHandle.current().pid() * 100 % PORTS));

  private final Path data;
  private final URI address;
  private final URI peer = freeAddress("http");
  private final List<String> serverFlags;
  private final List<String> clientFlags;
  private Program process;

  /** Blocks until etcd answers. */
  public EtcdServer(Path data) {
    this(data, "http", List.of(), List.of());
  }

  /** One that takes only TLS, and only from clients whom the authority has signed. */
  public static EtcdServer secure(
      Path data,
      Path authority,
      Path certificate,
      Path key,
      Path clientCertificate,
      Path clientKey) {
    return new EtcdServer(
        data,
        "https",
        List.of(
            "--client-cert-auth",
            "--trusted-ca-file=" + authority,
            "--cert-file=" + certificate,
            "--key-file=" + key),
        List.of("--cacert=" + authority, "--cert=" + clientCertificate, "--key=" + clientKey));
  }

  private EtcdServer(Path data, String scheme, List<String> serverFlags, List<String> clientFlags) {
    this.data = data;
    this.serverFlags = serverFlags;
    this.clientFlags = clientFlags;
    address = freeAddress(scheme);
    process = launch();
    awaitHealth();
  }

  public URI address() {
    return address;
  }

  /** Starts it again, after {@link #close}. */
  public void restart() {
    process = launch();
    awaitHealth();
  }

  /** Runs etcdctl against it, and returns what that printed. */
  public String control(Object... arguments) {
    return Program.run(
            Outside.program("etcdctl"),
            "--endpoints=" + address,
            clientFlags,
            "--dial-timeout=30s",
            "--command-timeout=30s",
            List.of(arguments))
        .succeeded();
  }

  /** Kills it, as {@code kill -9} does. */
  @Override
  public void close() {
    process.close();
  }

  private void awaitHealth() {
    try {
      control("endpoint", "health");
    } catch (AssertionError silent) {
      String said = process.err();
      process.close();
      throw new AssertionError("etcd does not answer. It said:\n" + said, silent);
    }
  }

  private Program launch() {
    return Program.start(
        Outside.program("etcd"),
        serverFlags,
        "--data-dir=" + data,
        "--listen-client-urls=" + address,
        "--advertise-client-urls=" + address,
        "--listen-peer-urls=" + peer,
        "--initial-advertise-peer-urls=" + peer,
        "--initial-cluster=default=" + peer);
  }

  private static URI freeAddress(String scheme) {
    for (int tried = 0; tried < PORTS; tried++) {
      int port = FIRST_PORT + NEXT_PORT.getAndIncrement() % PORTS;
      try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
        return URI.create(scheme + "://127.0.0.1:" + socket.getLocalPort());
      } catch (BindException taken) {
        // The next one may be free.
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    throw new AssertionError("no free port for etcd");
  }
}
