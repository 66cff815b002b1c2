package io.hollowmark.testkit;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;

/** A real etcd on loopback, which a test can kill and start again on the same data. */
public final class EtcdServer implements AutoCloseable {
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
    control("endpoint", "health");
  }

  public URI address() {
    return address;
  }

  /** Starts it again, after {@link #close}. */
  public void restart() {
    process = launch();
    control("endpoint", "health");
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
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return URI.create(scheme + "://127.0.0.1:" + socket.getLocalPort());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
