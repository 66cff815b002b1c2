package io.hollowmark.testkit;

import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.function.IntSupplier;

/** A real etcd on loopback, which a test can kill and start again on the same data. */
public final class EtcdServer implements AutoCloseable {
  private final Path data;
  private final URI address;
  private final URI peer;
  private final List<String> serverFlags;
  private final List<String> clientFlags;
  private Program process;

  /** Blocks until etcd answers. */
  public EtcdServer(Path data, IntSupplier freePorts) {
    this(data, freePorts, "http", List.of(), List.of());
  }

  /** One that takes only TLS, and only from clients whom the authority has signed. */
  public static EtcdServer secure(
      Path data,
      IntSupplier freePorts,
      Path authority,
      Path certificate,
      Path key,
      Path clientCertificate,
      Path clientKey) {
    return new EtcdServer(
        data,
        freePorts,
        "https",
        List.of(
            "--client-cert-auth",
            "--trusted-ca-file=" + authority,
            "--cert-file=" + certificate,
            "--key-file=" + key),
        List.of("--cacert=" + authority, "--cert=" + clientCertificate, "--key=" + clientKey));
  }

  private EtcdServer(
      Path data,
      IntSupplier freePorts,
      String scheme,
      List<String> serverFlags,
      List<String> clientFlags) {
    this.data = data;
    this.serverFlags = serverFlags;
    this.clientFlags = clientFlags;
    address = URI.create(scheme + "://127.0.0.1:" + freePorts.getAsInt());
    peer = URI.create("http://127.0.0.1:" + freePorts.getAsInt());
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
}
