package io.hollowmark.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.client.config.ClusterAccess;
import io.hollowmark.client.config.Credentials;
import io.hollowmark.client.config.PrivateFiles;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.runtime.FreePorts;
import io.hollowmark.runtime.pki.CertificateAuthority;
import io.hollowmark.testkit.Program;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a user sees of mistakes. Most of these run in the test's own process. */
class CommandLineTest {
  @TempDir Path folder;

  static Program.Result hollow(Object... arguments) {
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    int code =
        Hollow.commandLine()
            .setOut(new PrintWriter(out, true))
            .setErr(new PrintWriter(err, true))
            .execute(Arrays.stream(arguments).map(String::valueOf).toArray(String[]::new));
    return new Program.Result(code, out.toString(), err.toString());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "run daemonset-rollout --nodez 5          | --nodez",
        "run daemonset-rolout                     | did you mean \"daemonset-rollout\"",
        "run absent.yaml                          | absent.yaml: no such file",
        "run load --nodes many                    | --nodes",
        "run load --nodes -1                      | whole number",
        "run load --set podPerNode=1              | did you mean \"podsPerNode\"",
        "run load --external-nodes                | needs --kubeconfig",
        "up --cpu lots                            | --cpu",
        "up --write-kubeconfig /absent/k          | cannot write",
        "nodes --count 1                          | --kubeconfig is required",
        "scheduler --kubeconfig absent            | absent: no such file",
        "controllers --controllers deamonset      | did you mean \"daemonset\"",
        "apiserver --secure-port 70000            | is not a port",
        "proxy                                    | either --kubeconfig or --config",
        "proxy --config absent.yaml               | absent.yaml: no such file",
        "explain --from absent.json               | absent.json: no such file",
        "compare absent other                     | absent: no such file",
      })
  void badInputGetsOneLineAndExitCode2(String line, String cause) {
    Program.Result result = hollow((Object[]) line.split(" ", -1));

    assertThat(result.err()).hasLineCount(1).startsWith("hollow: ").contains(cause);
    assertThat(result.code()).isEqualTo(2);
    assertThat(result.out()).isEmpty();
  }

  @Test
  void outputIsUtf8WhateverTheLocale() throws IOException {
    Path scenario =
        Files.writeString(
            folder.resolve("s.yaml"), "{pools: [{count: 1}], steps: [{name: größe, pause: 1s}]}");

    Program.Result result =
        Program.run(
            Program.hollow("-Dfile.encoding=US-ASCII"),
            "run",
            scenario,
            "--report-dir",
            folder.resolve("report"));

    assertThat(result.succeeded()).contains("größe");
    assertThat(result.err()).contains("größe");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"nodes --count 1", "scheduler", "controllers", "explain", "cleanup", "run load"})
  @Execution(ExecutionMode.CONCURRENT)
  void unreachableServerGetsOneLineAndExitCode3(String command) {
    Path kubeconfig = folder.resolve("k");
    URI nobody = URI.create("https://127.0.0.1:" + FreePorts.next());
    PrivateFiles.writeKubeconfig(
        kubeconfig,
        ClusterAccess.of(
            nobody, CertificateAuthority.create().trust(), Credentials.ofToken("s3cret")));

    Program.Result result =
        hollow(
            Stream.concat(Stream.of(command.split(" ", -1)), Stream.of("--kubeconfig", kubeconfig))
                .toArray());

    assertThat(result.err().lines().filter(line -> !line.startsWith("Using ")))
        .singleElement()
        .asString()
        .startsWith("hollow: ")
        .contains("cannot reach " + nobody)
        .doesNotContain("s3cret");
    assertThat(result.code()).isEqualTo(3);
  }

  @ParameterizedTest
  @ValueSource(strings = {"--secure-port", "--metrics-port"})
  void usedPortGetsOneLineAndExitCode3(String flag) throws IOException {
    try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      Program.Result result = hollow("apiserver", flag, taken.getLocalPort());

      assertThat(result.err())
          .hasLineCount(1)
          .contains(Integer.toString(taken.getLocalPort()), "in use");
      assertThat(result.code()).isEqualTo(3);
    }
  }

  @Test
  void compareExitsAsGitBisectExpects() throws IOException {
    Path good = reports("good", 806, 877, 921, 823, 915, 955, 869);
    Path bad = reports("bad", 1005, 1021, 1005, 1002, 1022);

    assertThat(hollow("compare", good, bad).code()).isEqualTo(1);
    assertThat(hollow("compare", bad, good).code()).isZero();
    assertThat(hollow("compare", good.resolve("run-0"), bad.resolve("run-0")).code())
        .isEqualTo(125);
  }

  @Test
  void explainWithAManifestSaysWhatWouldLoseItsRoom() throws IOException {
    Path dump =
        Files.writeString(
            folder.resolve("dump.yaml"),
            """
        apiVersion: v1
        kind: List
        items:
          - {apiVersion: v1, kind: Node, metadata: {name: full}, status: {allocatable: {cpu: 2, pods: 9}, conditions: [{type: Ready, status: "True"}]}}
          - {apiVersion: v1, kind: Node, metadata: {name: idle}, status: {allocatable: {cpu: 2, pods: 9}, conditions: [{type: Ready, status: "True"}]}}
          - apiVersion: v1
            kind: Pod
            metadata: {name: build, namespace: ci}
            spec: {nodeName: full, containers: [{name: c, resources: {requests: {cpu: 1900m}}}]}
            status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
        """);
    Path manifest =
        Files.writeString(
            folder.resolve("agent.yaml"),
            "{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agent}, spec: {template: {spec: {containers: [{name: c, resources: {requests: {cpu: 200m}}}]}}}}");

    Program.Result before = hollow("explain", "--from", dump, "-o", "json");
    Program.Result after = hollow("explain", "--from", dump, "--with", manifest, "-o", "json");

    assertThat(Json.parse(before.succeeded()).path("findings")).isEmpty();
    assertThat(after.code()).isEqualTo(1);
    assertThat(Json.parse(after.out()).path("findings"))
        .extracting(
            finding ->
                finding.path("cause").asText()
                    + " "
                    + finding.path("object").asText()
                    + " "
                    + finding.path("nodes"))
        .containsExactly(
            "unschedulable daemonset/default/agent [\"full\"]", "daemon-overhead pod/ci/build []");
  }

  @Test
  void misspeltKindIsNamedWhenTheWorkloadIsNotFound() throws IOException {
    Path dump =
        Files.writeString(
            folder.resolve("dump.yaml"),
            "apiVersion: v1\nkind: List\nitems: [{apiVersion: apps/v1, kind: Deamonset, metadata: {name: agent}}]");

    assertThat(hollow("explain", "ds/agent", "--from", dump).err())
        .contains("there is no ds/agent", "did you mean \"DaemonSet\"");
  }

  private Path reports(String name, int... p99s) throws IOException {
    for (int run = 0; run < p99s.length; run++) {
      Files.writeString(
          Files.createDirectories(folder.resolve(name + "/run-" + run)).resolve("report.json"),
          "{\"formatVersion\": 1, \"verdict\": \"passed\", \"metrics\": {\"api.PATCH.nodes/status.p99Millis\": "
              + p99s[run]
              + "}}");
    }
    return folder.resolve(name);
  }
}
