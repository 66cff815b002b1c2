package io.hollowmark.conformance.shards;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hollowmark.kube.wire.Json;
import io.hollowmark.runtime.Teardown;
import io.hollowmark.testkit.Outside;
import io.hollowmark.testkit.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("full")
class SeveralMachinesTest {
  @TempDir Path folder;

  private final Teardown teardown = new Teardown();
  private Hosts hosts;

  @AfterEach
  void stop() {
    teardown.close();
  }

  @Test
  void hostThatIsCutOffStallsARolloutUntilItReturns() throws IOException {
    hosts = teardown.add(new Hosts(3));
    teardown.add(
        Program.start(
            hosts.on("hub"), Outside.program("etcd"), "--data-dir", folder.resolve("etcd")));
    await()
        .atMost(Duration.ofMinutes(1))
        .until(
            () ->
                Program.run(hosts.on("hub"), Outside.program("etcdctl"), "endpoint", "health")
                        .code()
                    == 0);
    for (int server = 0; server < 2; server++) {
      start(
          "hub",
          "apiserver",
          "--etcd-servers",
          "http://127.0.0.1:2379",
          "--bind-address",
          Hosts.HUB_ADDRESS,
          "--cert-dir",
          folder.resolve("pki"),
          "--write-kubeconfig",
          kubeconfig(server));
    }
    start(
        "hub", "controllers", "--kubeconfig", kubeconfig(0), "--node-monitor-grace-period", "25s");
    start("hub", "scheduler", "--kubeconfig", kubeconfig(1));
    for (int host = 0; host < 3; host++) {
      start(
          "host" + host,
          "nodes",
          "--kubeconfig",
          kubeconfig(host % 2),
          "--count",
          9,
          "--shard",
          host + "/3");
    }
    Path scenario =
        Files.writeString(
            folder.resolve("agent.yaml"),
            """
        pools: [{count: 9}]
        steps:
          - wait: {}
            apply:
              manifest:
                apiVersion: apps/v1
                kind: DaemonSet
                metadata: {name: agent}
                spec:
                  selector: {matchLabels: {app: agent}}
                  updateStrategy: {rollingUpdate: {maxUnavailable: 3}}
                  template: {metadata: {labels: {app: agent}}, spec: {containers: [{name: c, image: pause}]}}
        """);
    assertThat(hollow("run", scenario, "--external-nodes", "--keep").out())
        .contains("9 Ready at the peak, with 9 distinct IPs");

    hosts.cutOff(2);
    List<String> lost = List.of("hollow-node-2", "hollow-node-5", "hollow-node-8");
    await()
        .atMost(Duration.ofMinutes(2))
        .pollInterval(Duration.ofSeconds(1))
        .until(this::notReady, lost::equals);
    kubectl("rollout", "restart", "daemonset/agent");
    await()
        .atMost(Duration.ofMinutes(2))
        .untilAsserted(
            () ->
                assertThat(Json.parse(hollow("explain", "-o", "json").out()).path("findings"))
                    .extracting(finding -> finding.path("cause").asText() + finding.path("nodes"))
                    .containsExactly("dead-nodes" + Json.MAPPER.valueToTree(lost)));
    assertThat(notReady()).isEqualTo(lost);

    hosts.reconnect(2);
    await()
        .atMost(Duration.ofMinutes(3))
        .pollInterval(Duration.ofSeconds(1))
        .untilAsserted(
            () -> {
              assertThat(notReady()).isEmpty();
              assertThat(
                      kubectl(
                          "get",
                          "daemonset/agent",
                          "-o",
                          "jsonpath={.status.updatedNumberScheduled} {.status.numberAvailable}"))
                  .isEqualTo("9 9");
            });
    assertThat(kubectl("get", "pods", "-o", "jsonpath={.items[*].status.podIP}").split(" ", -1))
        .hasSize(9)
        .doesNotHaveDuplicates();
  }

  private List<String> notReady() {
    return kubectl("get", "nodes", "--no-headers")
        .lines()
        .filter(line -> line.contains("NotReady"))
        .map(line -> line.substring(0, line.indexOf(' ')))
        .toList();
  }

  private Path kubeconfig(int server) {
    return folder.resolve("kubeconfig" + server);
  }

  private void start(String machine, Object... arguments) {
    Program program =
        teardown.add(Program.start(hosts.on(machine), Program.hollow(), List.of(arguments)));
    await()
        .atMost(Duration.ofMinutes(2))
        .until(() -> program.err().contains("Ctrl-C") || !program.handle().isAlive());
    assertThat(program.handle().isAlive()).as(program.err()).isTrue();
  }

  private Program.Result hollow(Object... arguments) {
    return Program.run(
        hosts.on("hub"), Program.hollow(), List.of(arguments), "--kubeconfig", kubeconfig(1));
  }

  private String kubectl(Object... arguments) {
    return Program.run(
            hosts.on("hub"),
            Outside.program("kubectl"),
            "--kubeconfig",
            kubeconfig(0),
            "--cache-dir",
            folder,
            List.of(arguments))
        .succeeded();
  }
}
