package io.hollowmark.conformance.recorder;

import com.google.common.base.Splitter;
import com.google.common.collect.Iterables;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.RateLimit;
import io.hollowmark.cluster.upstream.ChildProcess;
import io.hollowmark.cluster.upstream.ScratchFolder;
import io.hollowmark.cluster.upstream.UpstreamComponent;
import io.hollowmark.cluster.upstream.UpstreamServer;
import io.hollowmark.conformance.nodes.AuditLog;
import io.hollowmark.k8s.rbac.v1.ClusterRoleBinding;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.Teardown;
import io.hollowmark.runtime.pki.CertificateAuthority;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Upstream's API server with an audit log, its controller manager and its scheduler. */
final class AuditedControlPlane implements AutoCloseable {
  private static final RateLimit RATE = new RateLimit(500, 500);

  final UpstreamServer server;
  final ApiClient admin;
  final AuditLog audit;
  private final Teardown teardown = new Teardown();
  private final ScratchFolder folder = teardown.add(ScratchFolder.create());
  private List<String> killedCommand = List.of();

  AuditedControlPlane(Environment environment) throws IOException {
    audit = new AuditLog(folder.path());
    server =
        teardown.add(
            UpstreamServer.start(environment, CertificateAuthority.create(), audit.flags()));
    admin = ApiClient.connect(environment, server.admin(), "recorder");
    teardown.add(
        UpstreamComponent.controllers(server.admin(), server.authority(), RATE, List.of()));
    teardown.add(UpstreamComponent.scheduler(server.admin(), RATE, List.of()));
    // With these a kubelet may ask for its certificate, and gets it without an approver.
    for (String role :
        List.of(
            "system:node-bootstrapper",
            "system:certificates.k8s.io:certificatesigningrequests:nodeclient")) {
      ClusterRoleBinding.Builder binding =
          ClusterRoleBinding.newBuilder().setMetadata(ObjectMetas.named("", "bootstrap:" + role));
      binding.getRoleRefBuilder().setKind("ClusterRole").setName(role);
      binding.addSubjectsBuilder().setKind("User").setName(UpstreamNode.BOOTSTRAP_USER);
      admin.loop().await(() -> admin.create(Kinds.CLUSTER_ROLE_BINDING, binding.build()));
    }
  }

  void killApiServer() throws IOException {
    ChildProcess apiServer = Iterables.getLast(server.processes());
    killedCommand =
        Splitter.on('\0')
            .omitEmptyStrings()
            .splitToList(
                Files.readString(Path.of("/proc/" + apiServer.handle().pid() + "/cmdline")));
    apiServer.close();
  }

  void restartApiServer() {
    teardown.add(ChildProcess.start(killedCommand, folder.path().resolve("restarted.log")));
  }

  @Override
  public void close() {
    teardown.close();
  }
}
