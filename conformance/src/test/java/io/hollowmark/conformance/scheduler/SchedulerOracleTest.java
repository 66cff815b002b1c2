package io.hollowmark.conformance.scheduler;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hollowmark.cluster.upstream.ScratchFolder;
import io.hollowmark.cluster.upstream.UpstreamServer;
import io.hollowmark.network.RealEnvironment;
import io.hollowmark.runtime.Teardown;
import io.hollowmark.runtime.pki.CertificateAuthority;
import io.hollowmark.testkit.Outside;
import io.hollowmark.testkit.Program;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Replays kube-scheduler's recorded decisions against {@code hollow scheduler}, on a real API
 * server.
 */
class SchedulerOracleTest {
  private static final Path CASES = Outside.root().resolve("scheduler-core/src/test/resources");

  @Test
  void agreesOnTheHandBuiltCases() throws IOException {
    assertThat(check("recorded-cases.jsonl.gz", "^edge-")).contains("17 of 17 agree");
  }

  @Tag("full")
  @ParameterizedTest
  @CsvSource({
    "recorded-cases.jsonl.gz, 317 of 317 agree",
    "recorded-cases-2.jsonl.gz, 300 of 300 agree"
  })
  void agreesOnAllCases(String file, String verdict) throws IOException {
    assertThat(check(file, ".")).contains(verdict);
  }

  private static String check(String file, String names) throws IOException {
    Path oracle = Outside.shared("tools/scheduler-oracle");
    Outside.needsUpstream();
    try (Teardown teardown = new Teardown();
        InputStream packed = new GZIPInputStream(Files.newInputStream(CASES.resolve(file)))) {
      Path cases =
          Files.write(
              teardown.add(ScratchFolder.create()).path().resolve("cases.jsonl"),
              packed.readAllBytes());
      Path kubeconfig =
          teardown
              .add(
                  UpstreamServer.start(
                      teardown.add(new RealEnvironment()),
                      CertificateAuthority.create(),
                      List.of()))
              .kubeconfig();
      Program scheduler =
          teardown.add(
              Program.start(
                  Program.hollow(),
                  "scheduler",
                  "--kubeconfig",
                  kubeconfig,
                  "--kube-api-qps=5000",
                  "--kube-api-burst=5000"));
      await()
          .atMost(Duration.ofMinutes(2))
          .untilAsserted(() -> assertThat(scheduler.err()).contains("The scheduler is running"));

      String verdict =
          Program.run(
                  oracle, "check", "--kubeconfig", kubeconfig, "--cases", cases, "--match", names)
              .succeeded();
      assertThat(scheduler.stop().code()).isZero();
      return verdict;
    }
  }
}
