package io.hollowmark.node.fidelity;

import io.hollowmark.node.audit.AuditedServer;
import io.hollowmark.runtime.pki.CertificateAuthority;
import io.hollowmark.runtime.simulation.SimulatedLoop;
import io.hollowmark.runtime.simulation.Simulation;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Plays every recording against the embedded API server on the simulated clock, with several seeds.
 */
class ReplayTest {
  private static final int SEEDS = 20;
  private static final CertificateAuthority AUTHORITY = CertificateAuthority.create();

  @ParameterizedTest
  @MethodSource("io.hollowmark.node.fidelity.Recording#all")
  void nodeSendsWhatTheKubeletSent(Recording recording) {
    List<RequestSummary> runs =
        LongStream.range(0, SEEDS).mapToObj(seed -> play(recording, seed)).toList();
    RecordingComparison comparison = new RecordingComparison(recording);
    runs.forEach(comparison::check);
    comparison.checkSpread(runs);
  }

  private static RequestSummary play(Recording recording, long seed) {
    Simulation simulation = new Simulation(seed, Duration.ZERO);
    SimulatedLoop loop = simulation.newLoop();
    AuditedServer server = new AuditedServer(simulation, AUTHORITY);
    if (recording.name().equals("pod-authorizer-race")) {
      Set<String> unknown = new HashSet<>(List.of("list configmaps", "get pods"));
      server.faults().refuse(what -> unknown.remove(what) ? 403 : 0);
    }
    // The recorded server took requests 6.5 seconds after its start.
    Replay replay =
        new Replay(
            recording,
            simulation,
            server.admin(),
            server.access(),
            AUTHORITY,
            Map.of(
                "SIGKILL the API server",
                server::kill,
                "start the API server",
                () -> loop.after(Duration.ofMillis(6500), server::revive),
                "/readyz passes",
                () -> {}));
    loop.await(() -> replay.play(seed));
    return RequestSummary.of(replay.requestsIn(server.log()));
  }
}
