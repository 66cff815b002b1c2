package io.hollowmark.scenario.file;

import com.fasterxml.jackson.databind.JsonNode;
import io.hollowmark.cluster.ClusterLayout;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A scenario with its parameters filled in.
 *
 * @param params as a report shows them
 * @param objectivesDecide whether a missed objective fails the run
 * @param notes what its author wants every report to say
 */
public record Scenario(
    String name,
    Map<String, JsonNode> params,
    ClusterLayout layout,
    Timing timing,
    boolean objectivesDecide,
    List<String> notes,
    List<Step> steps,
    Secrets secrets) {
  /** Every step, nested ones too. */
  public Stream<Step> allSteps() {
    return steps.stream().flatMap(Step::andNested);
  }
}
