package io.hollowmark.conformance.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.Message;
import io.hollowmark.apiserver.ApiServer;
import io.hollowmark.apiserver.request.Listening;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.config.ClusterAccess;
import io.hollowmark.cluster.upstream.ScratchFolder;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.yaml.YamlFile;
import io.hollowmark.network.RealEnvironment;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.Teardown;
import io.hollowmark.runtime.pki.CertificateAuthority;
import io.hollowmark.testkit.Program;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class SchedulerCommandTest {

  private final Teardown teardown = new Teardown();
  private final Environment environment = teardown.add(new RealEnvironment());
  private final ClusterAccess access =
      teardown
          .add(
              ApiServer.start(
                  environment,
                  new ApiServer.Config(Listening.LOOPBACK, CertificateAuthority.create())))
          .admin();
  private final ApiClient client = ApiClient.connect(environment, access, "test");

  @AfterEach
  void stop() {
    teardown.close();
  }

  @Test
  void commandRefusesAFaultyConfigurationAndARealNode() {
    ScratchFolder folder = teardown.add(ScratchFolder.create());
    Path kubeconfig = folder.kubeconfig("kubeconfig", access);
    Path file =
        folder.write(
            "config.yaml",
            "apiVersion: kubescheduler.config.k8s.io/v1\nkind: KubeSchedulerConfiguration\nextenders: [{}]\n");
    Program.Result badFile =
        Program.run(Program.hollow(), "scheduler", "--kubeconfig", kubeconfig, "--config", file);
    assertThat(badFile.code()).isEqualTo(2);
    assertThat(badFile.err())
        .contains("config.yaml:3", "extenders are not supported")
        .hasLineCount(1);

    create(Kinds.NODE, "{metadata: {name: real}}");
    Program.Result realNode =
        Program.run(Program.hollow(), "scheduler", "--kubeconfig", kubeconfig);
    assertThat(realNode.code()).isEqualTo(3);
    assertThat(realNode.err()).contains("--allow-real-nodes");
  }

  private <T extends Message> void create(Kind<T> kind, String yaml) {
    client.loop().await(() -> client.create(kind, YamlFile.parse(kind.name(), yaml).object(kind)));
  }
}
