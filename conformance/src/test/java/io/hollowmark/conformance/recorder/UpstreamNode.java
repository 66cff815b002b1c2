package io.hollowmark.conformance.recorder;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.Descriptors;
import io.hollowmark.client.config.Credentials;
import io.hollowmark.cluster.upstream.ChildProcess;
import io.hollowmark.cluster.upstream.KubeBin;
import io.hollowmark.cluster.upstream.ScratchFolder;
import io.hollowmark.cluster.upstream.UpstreamServer;
import io.hollowmark.runtime.Teardown;
import io.hollowmark.runtime.loop.CannotRun;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Upstream's kubelet on a {@link FakeRuntime}, and its kube-proxy. They can write only to a scratch
 * folder.
 */
final class UpstreamNode implements AutoCloseable {
  static final String BOOTSTRAP_USER = "bootstrap";
  static final String PROXY_USER = "system:kube-proxy";

  /**
   * Makes every mount read-only, kernel settings and cgroups too. The scratch folder $1 then
   * supplies the folders that a kubelet writes to.
   */
  private static final String CONFINE =
      """
      set -eu
      scratch=$1
      shift
      mount --bind /proc/sys /proc/sys
      findmnt --raw --noheadings --output TARGET | sort -u | while read -r target; do
        [ "$target" = /proc ] || mount -o remount,bind,ro "$(printf '%b' "$target")"
      done
      mount --bind "$scratch" "$scratch"
      mount -o remount,bind,rw "$scratch"
      for folder in /var/lib /var/log /run; do
        mkdir -p "$scratch/root$folder"
        mount --bind "$scratch/root$folder" "$folder"
      done
      TMPDIR=/run PATH=$scratch/bin:$PATH exec "$@"
      """;

  /** Only what concerns the host differs from the defaults. */
  private static final String KUBELET_CONFIG =
      """
      apiVersion: kubelet.config.k8s.io/v1beta1
      kind: KubeletConfiguration
      containerRuntimeEndpoint: unix://%s
      featureGates: {KubeletInUserNamespace: true}
      cgroupsPerQOS: false
      enforceNodeAllocatable: []
      failSwapOn: false
      makeIPTablesUtilChains: false
      enableServer: false
      healthzPort: 0
      clusterDNS: [10.96.0.10]
      resolvConf: ""
      volumePluginDir: /var/lib/kubelet/volume-plugins
      imageGCHighThresholdPercent: 100
      evictionHard: {memory.available: 100Mi}
      """;

  /** A kubelet refuses a loopback address in {@code --node-ip}, but takes one that is its name. */
  final String name;

  private final Teardown teardown = new Teardown();
  private final ScratchFolder folder = teardown.add(ScratchFolder.create());
  private final UpstreamServer server;
  private @Nullable ChildProcess kubelet;

  UpstreamNode(
      String loopbackAddress,
      UpstreamServer server,
      Descriptors.FileDescriptor cri,
      FakeRuntime runtime)
      throws IOException {
    name = loopbackAddress;
    this.server = server;
    Path socket = folder.path().resolve("cri.sock");
    teardown.add(new CriServer(cri, runtime, socket));
    folder.write("kubelet.yaml", KUBELET_CONFIG.formatted(socket));
  }

  String user() {
    return "system:node:" + name;
  }

  /**
   * @param bootstrap whether it must ask for its certificate
   */
  void startKubelet(boolean bootstrap) {
    List<String> flags =
        new ArrayList<>(List.of("--config=" + folder.path().resolve("kubelet.yaml")));
    if (bootstrap) {
      flags.add("--bootstrap-kubeconfig=" + kubeconfig(BOOTSTRAP_USER, "system:bootstrappers"));
      flags.add("--kubeconfig=" + folder.path().resolve("issued"));
      flags.add("--rotate-certificates");
    } else {
      flags.add("--kubeconfig=" + kubeconfig(user(), "system:nodes"));
    }
    kubelet = confined("kubelet", flags);
  }

  /** Sends SIGTERM, and waits for it to exit. */
  void stopKubelet() {
    ProcessHandle unshare = requireNonNull(kubelet).handle();
    unshare
        .children()
        .filter(child -> child.info().command().orElse("").endsWith("/kubelet"))
        .forEach(ProcessHandle::destroy);
    unshare.onExit().join();
  }

  /** Fails with the kubelet's last words if it has exited. */
  void checkAlive() {
    if (!requireNonNull(kubelet).handle().isAlive()) {
      throw new CannotRun("the kubelet exited:\n" + kubelet.output());
    }
  }

  /** Its iptables commands do nothing. */
  void startKubeProxy() throws IOException {
    Files.createDirectory(folder.path().resolve("bin"));
    for (String family : List.of("iptables", "ip6tables")) {
      for (String suffix : List.of("", "-save", "-restore")) {
        Files.setPosixFilePermissions(
            folder.write(
                "bin/" + family + suffix,
                "#!/bin/sh\nif [ \"$1\" = --version ]; then echo 'iptables v1.8.9 (nf_tables)'; else cat >/dev/null; fi\n"),
            PosixFilePermissions.fromString("rwx------"));
      }
    }
    confined(
        "kube-proxy",
        List.of(
            "--kubeconfig=" + kubeconfig(PROXY_USER, "system:proxies"),
            "--proxy-mode=iptables",
            "--iptables-localhost-nodeports=false",
            "--conntrack-max-per-core=0",
            "--conntrack-tcp-timeout-established=0",
            "--conntrack-tcp-timeout-close-wait=0",
            "--healthz-bind-address=127.0.0.1:10256"));
  }

  @Override
  public void close() {
    teardown.close();
  }

  private Path kubeconfig(String user, String group) {
    return folder.kubeconfig(
        group.replace(':', '-'),
        server.admin().as(Credentials.of(server.authority().client(user, List.of(group)))));
  }

  @CanIgnoreReturnValue
  private ChildProcess confined(String program, List<String> flags) {
    List<String> command =
        new ArrayList<>(
            List.of(
                "unshare",
                "--mount",
                "--ipc",
                "--uts",
                "--pid",
                "--kill-child",
                "--mount-proc",
                "sh",
                "-c",
                CONFINE,
                "sh",
                folder.path().toString(),
                KubeBin.require(program).toString(),
                "--hostname-override=" + name));
    command.addAll(flags);
    return teardown.add(ChildProcess.start(command, folder.path().resolve(program + ".log")));
  }
}
