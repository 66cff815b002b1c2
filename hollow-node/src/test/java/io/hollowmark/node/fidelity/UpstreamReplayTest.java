package io.hollowmark.node.fidelity;

import static java.util.Comparator.comparing;

import io.hollowmark.network.RealEnvironment;
import io.hollowmark.node.network.Network;
import io.hollowmark.node.scripted.Sent;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.Future;
import io.hollowmark.runtime.Loop;
import io.hollowmark.runtime.pki.CertificateAuthority;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/**
 * Plays the recordings of up to two minutes against kube-apiserver, side by side and each on a node
 * of its own, and judges its audit log.
 */
@Tag("full")
class UpstreamReplayTest {
  private static final Duration LONGEST = Duration.ofSeconds(125);

  /** Keeps one case's burst of requests from delaying another's. */
  private static final Duration STAGGER = Duration.ofMillis(1300);

  @TestFactory
  Stream<DynamicTest> nodeSendsWhatTheKubeletSent(@TempDir Path folder) throws IOException {
    CertificateAuthority authority = CertificateAuthority.create();
    Map<Recording, Replay> replays = new LinkedHashMap<>();
    List<Sent> log;
    try (AuditedServer server = new AuditedServer(folder, authority);
        Environment environment = new RealEnvironment()) {
      server.awaitReady(environment);
      Network network = Network.of(environment);
      Loop loop = network.loops().get(0);
      Recording.all().stream()
          .filter(
              recording ->
                  recording.until().compareTo(LONGEST) < 0
                      && !recording.name().equals("pod-authorizer-race"))
          .sorted(comparing(Recording::until).reversed())
          .forEach(
              recording ->
                  replays.put(
                      recording,
                      new Replay(recording, network, server.admin(), authority, Map.of())));
      loop.await(
          () -> {
            List<Future<?>> plays = new ArrayList<>();
            replays
                .values()
                .forEach(
                    replay ->
                        plays.add(
                            loop.sleep(STAGGER.multipliedBy(plays.size()))
                                .compose(due -> replay.play(1).mapEmpty())));
            return Future.all(plays);
          });
      log = withoutLostRaces(server.log());
    }
    return replays.entrySet().stream()
        .map(
            played ->
                DynamicTest.dynamicTest(
                    played.getKey().name(),
                    () ->
                        new Comparison(played.getKey())
                            .check(Tally.of(played.getValue().requestsIn(log)))));
  }

  private static List<Sent> withoutLostRaces(List<Sent> log) {
    return log.stream()
        .filter(
            sent -> !mountedBeforeTheAuthorizerKnew(sent) && !reportedOnAForcedDelete(sent, log))
        .toList();
  }

  /**
   * A node may hear of a pod before the authorizer does. The mount that fails then is part of the
   * refusal.
   */
  private static boolean mountedBeforeTheAuthorizerKnew(Sent sent) {
    String message = sent.body().path("message").asText();
    return sent.what().equals("create events")
        && sent.body().path("reason").asText().equals("FailedMount")
        && (message.contains("is forbidden") || message.contains("cache: timed out waiting"));
  }

  /**
   * The server deletes a pod by force in two writes, and the first raises its generation. A node
   * whose read falls between them reports that generation.
   */
  private static boolean reportedOnAForcedDelete(Sent sent, List<Sent> log) {
    return sent.what().equals("patch pods/status")
        && log.stream()
            .takeWhile(earlier -> earlier.time().isBefore(sent.time()))
            .anyMatch(
                earlier ->
                    earlier.what().equals("delete pods")
                        && !earlier.byKubelet()
                        && earlier.body().path("gracePeriodSeconds").asInt(-1) == 0
                        && earlier.target().namespace().equals(sent.target().namespace())
                        && earlier.target().name().equals(sent.target().name()));
  }
}
