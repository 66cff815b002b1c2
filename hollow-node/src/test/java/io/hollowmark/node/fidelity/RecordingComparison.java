package io.hollowmark.node.fidelity;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Sets;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.OptionalInt;

/**
 * Holds a hollow node's requests against a recording. Counts must be equal, those of GETs within
 * two, but for what is listed here.
 */
public final class RecordingComparison {
  /**
   * How far the counts that start with these words may be off, because jitter or a race decides
   * them.
   */
  private record Tolerance(String recording, String requests, int slack) {}

  private static final List<Tolerance> TOLERANCES =
      List.of(
          new Tolerance("api-outage", "get pods", 5),
          new Tolerance("api-outage", "list", 1),
          new Tolerance("api-outage", "watch", 1),
          new Tolerance("api-outage", "update leases", 1),
          new Tolerance("kube-proxy", "watch", 1),
          new Tolerance("node-edited", "update leases", 1),
          new Tolerance("node-idle", "watch", 1),
          new Tolerance("node-idle", "patch nodes/status", 1),
          new Tolerance("pod-authorizer-race", "create events", 1),
          new Tolerance("pod-authorizer-race", "event FailedMount", 1),
          new Tolerance("pod-missing-configmap-env", "patch events", 2));

  private final String name;
  private final RequestSummary recorded;

  public RecordingComparison(Recording recording) {
    name = recording.name();
    recorded = RequestSummary.of(recording.requests());
  }

  public void check(RequestSummary ours) {
    boolean reasonsRecorded = !recorded.counts().contains("event ");
    List<String> differences =
        Sets.union(recorded.counts().elementSet(), ours.counts().elementSet()).stream()
            .filter(key -> reasonsRecorded || !key.startsWith("event "))
            .filter(
                key ->
                    Math.abs(recorded.counts().count(key) - ours.counts().count(key))
                        > slack(key).orElse(key.startsWith("get ") ? 2 : 0))
            .map(
                key ->
                    key
                        + ": "
                        + ours.counts().count(key)
                        + ", recorded "
                        + recorded.counts().count(key))
            .toList();
    assertThat(differences).as("requests in %s", name).isEmpty();
    // The longest recordings keep only their first bodies.
    assertThat(ours.patches().stream().limit(recorded.patches().size()))
        .as("status patches in %s", name)
        .containsExactlyElementsOf(recorded.patches());
  }

  /** Where chance decides a count, the recorded one must lie among ours. */
  void checkSpread(List<RequestSummary> runs) {
    for (String key : recorded.counts().elementSet()) {
      if (slack(key).isPresent()) {
        IntSummaryStatistics ours =
            runs.stream().mapToInt(run -> run.counts().count(key)).summaryStatistics();
        assertThat(recorded.counts().count(key))
            .as("%s in %s", key, name)
            .isBetween(ours.getMin(), ours.getMax());
      }
    }
  }

  private OptionalInt slack(String key) {
    return TOLERANCES.stream()
        .filter(
            tolerance -> tolerance.recording().equals(name) && key.startsWith(tolerance.requests()))
        .mapToInt(Tolerance::slack)
        .findFirst();
  }
}
