package io.hollowmark.conformance.apiserver;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.hollowmark.apiserver.ApiServer;
import io.hollowmark.apiserver.request.Listening;
import io.hollowmark.client.RateLimit;
import io.hollowmark.client.config.ClusterAccess;
import io.hollowmark.client.config.Credentials;
import io.hollowmark.client.config.PrivateFiles;
import io.hollowmark.cluster.upstream.UpstreamComponent;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.network.RealEnvironment;
import io.hollowmark.runtime.Teardown;
import io.hollowmark.runtime.pki.CertificateAuthority;
import io.hollowmark.testkit.Outside;
import io.hollowmark.testkit.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Runs the main scenario on the embedded server, with upstream's controllers and scheduler in the
 * place of ours. Each has only the rights of its default role.
 */
class UpstreamComponentsTest {
  private static final RateLimit RATE = new RateLimit(5000, 5000);

  @TempDir Path folder;
  @AutoClose final Teardown teardown = new Teardown();

  @Test
  void rollSmallDaemonSets() throws IOException {
    roll(10, 2);
  }

  @Test
  @Tag("full")
  void rollTheMainScenarioAtItsOwnSize() throws IOException {
    roll(500, 5);
  }

  private void roll(int nodes, int daemonSets) throws IOException {
    Outside.needsUpstream();
    CertificateAuthority authority = CertificateAuthority.create();
    ClusterAccess admin =
        teardown
            .add(
                ApiServer.start(
                    teardown.add(new RealEnvironment()),
                    new ApiServer.Config(Listening.LOOPBACK, authority)))
            .admin();
    List<UpstreamComponent> components =
        List.of(
            teardown.add(
                UpstreamComponent.controllers(
                    admin.as(
                        Credentials.of(
                            authority.client("system:kube-controller-manager", List.of()))),
                    authority,
                    RATE,
                    List.of("--use-service-account-credentials"))),
            teardown.add(
                UpstreamComponent.scheduler(
                    admin.as(Credentials.of(authority.client("system:kube-scheduler", List.of()))),
                    RATE,
                    List.of())));
    PrivateFiles.writeKubeconfig(folder.resolve("kubeconfig"), admin);

    Program.Result run =
        Program.run(
            Program.hollow(),
            "run",
            "daemonset-rollout",
            "--kubeconfig",
            folder.resolve("kubeconfig"),
            "--nodes",
            nodes,
            "--set",
            "daemonSets=" + daemonSets,
            "--report-dir",
            folder.resolve("report"));

    assertThat(folder.resolve("report/report.json")).as(run::err).exists();
    JsonNode report = Json.parse(Files.readString(folder.resolve("report/report.json")));
    // The steps' verdicts, because a busy machine makes the whole run's timings invalid.
    assertThat(report.get("steps").findValuesAsText("verdict"))
        .as(run::out)
        .hasSizeGreaterThanOrEqualTo(3)
        .containsOnly("passed");
    assertThat(report.at("/pods/peakReady").asInt()).isEqualTo(nodes * daemonSets);
    assertThat(report.at("/pods/created").asInt()).isGreaterThanOrEqualTo(2 * nodes * daemonSets);
    for (UpstreamComponent component : components) {
      assertThat(component.process().handle().isAlive()).isTrue();
      assertThat(component.process().output().lines())
          .isNotEmpty()
          .noneMatch(
              line ->
                  line.matches(
                      "(?i).*(failed to (watch|list)|could not find the requested resource|unable to decode|internal error|server rejected event).*"));
    }
  }
}
