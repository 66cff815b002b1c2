package io.hollowmark.node.fidelity;

import io.hollowmark.node.scripted.ScriptedServer;
import io.hollowmark.runtime.Future;
import io.hollowmark.runtime.pki.CertificateAuthority;
import io.hollowmark.runtime.simulation.SimulatedLoop;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Plays every recording on the injected clock, with several seeds. */
class ScriptedReplayTest {
  private static final int SEEDS = 20;
  private static final CertificateAuthority AUTHORITY = CertificateAuthority.create();

  @ParameterizedTest
  @MethodSource("io.hollowmark.node.fidelity.Recording#all")
  void nodeSendsWhatTheKubeletSent(Recording recording) {
    List<Tally> runs = LongStream.range(0, SEEDS).mapToObj(seed -> play(recording, seed)).toList();
    Comparison comparison = new Comparison(recording);
    runs.forEach(comparison::check);
    comparison.checkSpread(runs);
  }

  private static Tally play(Recording recording, long seed) {
    SimulatedLoop loop = new SimulatedLoop();
    ScriptedServer server = new ScriptedServer(loop, "server");
    if (recording.name().equals("pod-authorizer-race")) {
      Set<String> unknown = new HashSet<>(List.of("LIST configmaps", "GET pods"));
      server.refuse(call -> unknown.remove(call.verb() + " " + call.resource()) ? 403 : 0);
    }
    // The recorded server took requests 6.5 seconds after its start.
    Replay replay =
        new Replay(
            recording,
            ScriptedServer.network(loop, List.of(server)),
            server.access(),
            AUTHORITY,
            Map.of(
                "SIGKILL the API server",
                server::kill,
                "start the API server",
                () -> loop.after(Duration.ofMillis(6500), server::revive),
                "/readyz passes",
                () -> {}));
    Future<?> played = replay.play(seed);
    loop.advance(recording.until().plusMinutes(1));
    loop.await(() -> played);
    return Tally.of(replay.requestsIn(server.log()));
  }
}
