package io.hollowmark.cluster.upstream;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Lists;
import io.hollowmark.apiserver.request.User;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.Call;
import io.hollowmark.client.config.ClusterAccess;
import io.hollowmark.client.config.Credentials;
import io.hollowmark.client.config.Pem;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.network.EgressGate;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.FreePorts;
import io.hollowmark.runtime.Teardown;
import io.hollowmark.runtime.loop.CannotRun;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.pki.CertificateAuthority;
import io.hollowmark.runtime.pki.Identity;
import java.net.InetAddress;
import java.net.URI;
import java.nio.file.Path;
import java.security.KeyPair;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/**
 * A real etcd and kube-apiserver, with the Node authorizer and NodeRestriction. They reach nothing
 * beyond loopback. Closing removes their data.
 */
public final class UpstreamServer implements AutoCloseable {
  private static final Duration START_TIMEOUT = Duration.ofMinutes(3);

  /** The server makes them in the background, also after it calls itself ready. */
  private static final List<String> SYSTEM_NAMESPACES =
      List.of("default", "kube-system", "kube-public", "kube-node-lease");

  private static final Duration POLL = Duration.ofMillis(200);

  private final Teardown teardown;
  private final ScratchFolder folder;
  private final ClusterAccess admin;
  private final CertificateAuthority authority;
  private final List<ChildProcess> processes = new ArrayList<>();

  private UpstreamServer(
      Teardown teardown,
      CertificateAuthority authority,
      List<String> flags,
      Function<String, Optional<InetAddress>> egress) {
    this.teardown = teardown;
    this.authority = authority;
    Path apiserver = KubeBin.require("kube-apiserver");
    EtcdRelease etcdRelease = EtcdRelease.installed();
    folder = teardown.add(ScratchFolder.create());

    String etcd = "http://127.0.0.1:" + FreePorts.next();
    String peer = "http://127.0.0.1:" + FreePorts.next();
    admin =
        ClusterAccess.of(
            URI.create("https://127.0.0.1:" + FreePorts.next()),
            authority.trust(),
            Credentials.of(authority.client("admin", List.of(User.MASTERS))));
    Identity serving = authority.server(List.of("127.0.0.1", "localhost"));
    Identity toKubelets = authority.client("kube-apiserver-kubelet-client", List.of(User.MASTERS));
    EgressGate gate = teardown.add(new EgressGate(folder.path().resolve("egress"), egress));
    KeyPair accounts = CertificateAuthority.newKeys();
    List<String> etcdFlags =
        new ArrayList<>(
            List.of(
                "--data-dir=" + folder.path().resolve("etcd"),
                "--listen-client-urls=" + etcd,
                "--advertise-client-urls=" + etcd,
                "--listen-peer-urls=" + peer,
                "--initial-advertise-peer-urls=" + peer,
                "--initial-cluster=default=" + peer,
                "--quota-backend-bytes=" + (8L << 30)));
    etcdFlags.addAll(etcdRelease.etcdFlags());
    run(KubeBin.require("etcd"), etcdFlags);
    List<String> all =
        new ArrayList<>(
            List.of(
                "--etcd-servers=" + etcd,
                "--bind-address=127.0.0.1",
                "--secure-port=" + admin.server().getPort(),
                "--advertise-address=127.0.0.1",
                "--endpoint-reconciler-type=none",
                "--service-cluster-ip-range=10.96.0.0/16",
                "--tls-cert-file=" + folder.write("server.crt", Pem.of(serving.certificate())),
                "--tls-private-key-file=" + folder.write("server.key", Pem.of(serving.key())),
                "--client-ca-file=" + folder.write("ca.crt", Pem.of(authority.trust())),
                "--service-account-issuer=https://kubernetes.default.svc",
                "--service-account-key-file="
                    + folder.write("sa.pub", Pem.of(accounts.getPublic())),
                "--service-account-signing-key-file="
                    + folder.write("sa.key", Pem.of(accounts.getPrivate())),
                "--kubelet-client-certificate="
                    + folder.write("kubelet-client.crt", Pem.of(toKubelets.certificate())),
                "--kubelet-client-key="
                    + folder.write("kubelet-client.key", Pem.of(toKubelets.key())),
                "--allow-privileged",
                "--egress-selector-config-file="
                    + folder.write("egress.json", egressConfiguration(gate.socket())),
                "--kubelet-preferred-address-types=InternalIP"));
    // A second --authorization-mode would add to the first, not replace it.
    if (flags.stream().noneMatch(flag -> flag.startsWith("--authorization-mode="))) {
      all.addAll(
          List.of("--authorization-mode=Node,RBAC", "--enable-admission-plugins=NodeRestriction"));
    }
    all.addAll(etcdRelease.apiServerFlags());
    all.addAll(flags);
    run(apiserver, all);
    folder.kubeconfig("kubeconfig", admin);
  }

  /**
   * Blocks until the server is ready.
   *
   * @param flags more flags for kube-apiserver
   */
  public static UpstreamServer start(
      Environment environment, CertificateAuthority authority, List<String> flags) {
    return start(environment, authority, flags, EgressGate::loopbackOnly);
  }

  static UpstreamServer start(
      Environment environment,
      CertificateAuthority authority,
      List<String> flags,
      Function<String, Optional<InetAddress>> egress) {
    Teardown teardown = new Teardown();
    return teardown.unlessItFails(
        () -> {
          UpstreamServer server = new UpstreamServer(teardown, authority, flags, egress);
          ApiClient client = ApiClient.connect(environment, server.admin, "hollow");
          long deadline = client.loop().nanos() + START_TIMEOUT.toNanos();
          client
              .loop()
              .await(
                  () ->
                      server
                          .ready(client, deadline, server.failed())
                          .onComplete(done -> client.transport().close()));
          return server;
        });
  }

  public ClusterAccess admin() {
    return admin;
  }

  public CertificateAuthority authority() {
    return authority;
  }

  /** An administrator's kubeconfig file. */
  public Path kubeconfig() {
    return folder.path().resolve("kubeconfig");
  }

  /** etcd, then kube-apiserver. */
  public List<ChildProcess> processes() {
    return List.copyOf(processes);
  }

  /** Fails when either program exits. */
  public Future<Void> failed() {
    return Future.all(Lists.transform(processes, ChildProcess::failed).stream().toList())
        .mapEmpty();
  }

  @Override
  public void close() {
    teardown.close();
  }

  private void run(Path program, List<String> flags) {
    processes.add(
        teardown.add(
            ChildProcess.startWithoutProxies(
                Lists.asList(program.toString(), flags.toArray(String[]::new)),
                folder.path().resolve(program.getFileName() + ".log"))));
  }

  private Future<Void> ready(ApiClient client, long deadline, Future<Void> exit) {
    return client
        .send(Call.path("/readyz"))
        .compose(
            ready ->
                Future.all(
                    SYSTEM_NAMESPACES.stream()
                        .map(name -> client.get(Kinds.NAMESPACE, "", name))
                        .toList()))
        .<Void>mapEmpty()
        .recover(
            failure ->
                exit.failed()
                    ? exit
                    : client.loop().nanos() - deadline > 0
                        ? Future.failedFuture(
                            new CannotRun(
                                "kube-apiserver did not become ready: " + failure.getMessage()))
                        : client.loop().sleep(POLL).compose(due -> ready(client, deadline, exit)));
  }

  /** Sends every connection through the gate at this socket. Only the way to etcd stays direct. */
  private static String egressConfiguration(Path socket) {
    ObjectNode config =
        Json.object()
            .put("apiVersion", "apiserver.k8s.io/v1beta1")
            .put("kind", "EgressSelectorConfiguration");
    for (String traffic : List.of("cluster", "controlplane")) {
      config
          .withArrayProperty("egressSelections")
          .addObject()
          .put("name", traffic)
          .putObject("connection")
          .put("proxyProtocol", "HTTPConnect")
          .withObject("/transport/uds")
          .put("udsName", socket.toString());
    }
    return config.toString();
  }
}
