package io.hollowmark.scenario.run;

import com.fasterxml.jackson.databind.JsonNode;
import io.hollowmark.explain.Finding;
import io.hollowmark.explain.workload.Humanize;
import io.hollowmark.scenario.file.Timing;
import io.hollowmark.scenario.measure.BindingRate;
import io.hollowmark.scenario.measure.Displaced;
import io.hollowmark.scenario.measure.EmulatorHealth;
import io.hollowmark.scenario.measure.Latency;
import io.hollowmark.scenario.measure.Objective;
import io.hollowmark.scenario.measure.PodTracker;
import io.hollowmark.scenario.measure.RequestStats;
import io.hollowmark.scenario.measure.Timeline;
import io.hollowmark.scenario.steps.StepResult;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import org.jspecify.annotations.Nullable;

/**
 * All that a run found. Its components are the keys of {@code report.json}, which outside scripts
 * rely on.
 *
 * @param reasons why the verdict is not {@code passed}
 */
public record Report(
    int formatVersion,
    String scenario,
    String verdict,
    List<String> reasons,
    boolean interrupted,
    String runId,
    String startedAt,
    long seed,
    Map<String, JsonNode> params,
    Setting cluster,
    List<StepResult> steps,
    PodTracker.Totals pods,
    NavigableMap<String, Number> metrics,
    List<Finding> findings,
    List<Displaced> displaced,
    EmulatorHealth emulator,
    List<String> notes,
    boolean objectivesDecide,
    List<Objective> objectives,
    Map<String, Latency> podStartup,
    BindingRate.@Nullable Throughput scheduling,
    List<RequestStats> serverRequests,
    List<RequestStats> clientRequests,
    List<Timeline.Point> timeline) {
  public static final int FORMAT_VERSION = 1;
  public static final String PASSED = "passed";
  public static final String FAILED = "failed";
  public static final String INVALID = "invalid";

  public List<Objective> objectives(String verdict) {
    return objectives.stream().filter(objective -> objective.verdict().equals(verdict)).toList();
  }

  public boolean simulated() {
    return cluster.clock().equals(Timing.Clock.SIMULATED.toString());
  }

  /** What a reader of the verdict alone would overlook, such as {@code 1 objective missed}. */
  public List<String> reservations() {
    int withoutRoom = displaced.stream().mapToInt(Displaced::withoutRoom).sum();
    int lost = displaced.stream().mapToInt(Displaced::pods).sum();
    List<String> all = new ArrayList<>();
    if (lost > 0) {
      all.add(
          Humanize.count(lost, "pod")
              + " displaced"
              + (withoutRoom == 0
                  ? ""
                  : String.format(Locale.ROOT, " (%,d left without room)", withoutRoom)));
    }
    for (String sort : List.of(Objective.MISSED, Objective.DISTORTED)) {
      if (!objectives(sort).isEmpty()) {
        all.add(Humanize.count(objectives(sort).size(), "objective") + " " + sort);
      }
    }
    return all;
  }

  /** The cluster of a run. A version that is not known is empty. */
  public record Setting(
      String controlPlane,
      int nodes,
      String traffic,
      String scheduler,
      String clock,
      Number schedulerQps,
      int schedulerBurst,
      Number controllerQps,
      int controllerBurst,
      String kubernetesVersion,
      String etcdVersion) {}
}
