package io.hollowmark.node.fidelity;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hollowmark.kube.wire.Json;
import io.hollowmark.node.audit.AuditEvent;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The replays prove something only if a difference fails them. */
class RecordingComparisonTest {
  private final Recording plain =
      Recording.all().stream()
          .filter(recording -> recording.name().equals("pod-plain"))
          .findFirst()
          .orElseThrow();

  @Test
  void anyMissingWriteListOrWatchIsNoticed() {
    assertThat(plain.requests())
        .filteredOn(sent -> !sent.verb().equals("get"))
        .isNotEmpty()
        .allSatisfy(
            missing ->
                assertFails(
                    plain.requests().stream().filter(sent -> !sent.equals(missing)),
                    missing.what()));
  }

  @Test
  void otherSelectorIsNoticed() {
    assertFails(
        plain.requests().stream().map(sent -> replaced(sent, "metadata.name=", "metadata.uid=")),
        "metadata.uid=");
  }

  @Test
  void otherReasonInAPatchIsNoticed() {
    assertFails(
        plain.requests().stream().map(sent -> replaced(sent, "ContainerCreating", "Waiting")),
        "status patches");
  }

  private void assertFails(Stream<AuditEvent> requests, String words) {
    RequestSummary tally = RequestSummary.of(requests.toList());
    assertThatThrownBy(() -> new RecordingComparison(plain).check(tally))
        .isInstanceOf(AssertionError.class)
        .hasMessageContaining(words);
  }

  private static AuditEvent replaced(AuditEvent sent, String old, String other) {
    return new AuditEvent(
        sent.time(),
        sent.user(),
        sent.agent(),
        sent.verb(),
        sent.uri().replace(old, other),
        sent.code(),
        sent.body().isMissingNode()
            ? sent.body()
            : Json.parse(sent.body().toString().replace(old, other)));
  }
}
