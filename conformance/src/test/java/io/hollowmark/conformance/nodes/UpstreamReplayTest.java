package io.hollowmark.conformance.nodes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Splitter;
import com.google.common.collect.Sets;
import io.hollowmark.client.ApiClient;
import io.hollowmark.cluster.upstream.ScratchFolder;
import io.hollowmark.cluster.upstream.UpstreamServer;
import io.hollowmark.network.RealEnvironment;
import io.hollowmark.node.Fleet;
import io.hollowmark.node.FleetConfig;
import io.hollowmark.node.FleetOptions;
import io.hollowmark.node.NodePool;
import io.hollowmark.node.audit.AuditEvent;
import io.hollowmark.node.fidelity.Recording;
import io.hollowmark.node.fidelity.RecordingComparison;
import io.hollowmark.node.fidelity.Replay;
import io.hollowmark.node.fidelity.RequestSummary;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.Teardown;
import io.hollowmark.runtime.pki.CertificateAuthority;
import io.hollowmark.runtime.simulation.Simulation;
import io.hollowmark.testkit.Outside;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs hollow nodes against kube-apiserver with the Node authorizer, and judges its audit log. */
class UpstreamReplayTest {
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  /** These need the server to fail, to lose a race, or to end watches by its own clock. */
  private static final Set<String> UNPLAYABLE =
      Set.of("api-outage", "pod-authorizer-race", "node-idle", "kube-proxy");

  @AutoClose private static Teardown teardown;
  private static Environment real;
  private static UpstreamServer server;
  private static ApiClient admin;
  private static AuditLog audit;

  @BeforeAll
  static void startServer() throws IOException {
    Outside.needsUpstream();
    teardown = new Teardown();
    real = teardown.add(new RealEnvironment());
    audit = new AuditLog(teardown.add(ScratchFolder.create()).path());
    server = teardown.add(UpstreamServer.start(real, CertificateAuthority.create(), audit.flags()));
    admin = ApiClient.connect(real, server.admin(), "test");
  }

  static Stream<Recording> playable() {
    return Recording.all().stream().filter(recording -> !UNPLAYABLE.contains(recording.name()));
  }

  @Tag("full")
  @ParameterizedTest
  @MethodSource("playable")
  void nodeSendsWhatTheKubeletSent(Recording recording) {
    LockstepEnvironment lockstep =
        new LockstepEnvironment(new Simulation(1, Duration.ZERO), real, admin);
    ApiClient steps = ApiClient.connect(lockstep, server.admin(), "test");
    Replay replay =
        new Replay(recording, lockstep, steps, server.admin(), server.authority(), Map.of());

    steps.loop().await(() -> replay.play(1));

    // The server logs a request after it has answered it.
    Map<String, JsonNode> logged =
        await()
            .atMost(PATIENCE)
            .pollDelay(Duration.ZERO)
            .until(
                audit::requests,
                requests -> requests.keySet().containsAll(lockstep.answered().keySet()));
    List<AuditEvent> log =
        lockstep.answered().entrySet().stream()
            .map(request -> AuditLog.event(logged.get(request.getKey())).at(request.getValue()))
            .toList();
    new RecordingComparison(recording).check(RequestSummary.of(replay.requestsIn(log)));
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void everyNodeHasItsOwnConnectionAndCertificate() throws IOException {
    NodePool pool = NodePool.of(0);
    Set<String> before = connectionsToTheServer();
    try (Fleet fleet =
        Fleet.start(
            real,
            new FleetConfig(
                server.admin(), server.authority(), List.of(pool), FleetOptions.DEFAULT, 1))) {
      List<String> names = admin.loop().await(() -> fleet.add(pool.prefix(), 8));
      Set<String> opened = Sets.difference(connectionsToTheServer(), before).immutableCopy();
      admin.loop().await(() -> fleet.stop(names));

      // The fleet's own few connections stay open, so those that close were the nodes'.
      await()
          .atMost(PATIENCE)
          .untilAsserted(
              () -> assertThat(Sets.difference(opened, connectionsToTheServer())).hasSize(8));
      List<JsonNode> registrations =
          await()
              .atMost(PATIENCE)
              .until(
                  () ->
                      audit.entries().stream()
                          .filter(
                              entry ->
                                  AuditLog.event(entry).what().equals("create nodes")
                                      && names.contains(entry.at("/objectRef/name").asText()))
                          .toList(),
                  entries -> entries.size() == 8);
      assertThat(registrations)
          .allSatisfy(
              entry -> {
                assertThat(entry.at("/user/username").asText())
                    .isEqualTo("system:node:" + entry.at("/objectRef/name").asText());
                assertThat(entry.has("impersonatedUser")).isFalse();
              })
          .extracting(
              entry ->
                  entry.at("/user/extra/authentication.kubernetes.io~1credential-id/0").asText())
          .doesNotHaveDuplicates();
    }
  }

  /**
   * The local address of each established connection to the server's port, as the kernel lists
   * them.
   */
  private static Set<String> connectionsToTheServer() throws IOException {
    String port = ":%04X".formatted(server.admin().server().getPort());
    Set<String> connections = new LinkedHashSet<>();
    for (Path table : List.of(Path.of("/proc/net/tcp"), Path.of("/proc/net/tcp6"))) {
      for (String line : Files.exists(table) ? Files.readAllLines(table) : List.<String>of()) {
        List<String> columns = Splitter.on(' ').omitEmptyStrings().splitToList(line);
        if (columns.get(2).endsWith(port) && columns.get(3).equals("01")) {
          connections.add(columns.get(1));
        }
      }
    }
    return connections;
  }
}
