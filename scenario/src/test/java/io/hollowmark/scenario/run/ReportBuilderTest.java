package io.hollowmark.scenario.run;

import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.kube.wire.Json;
import io.hollowmark.scenario.TestRuns;
import io.hollowmark.scenario.file.Timing;
import io.hollowmark.scenario.measure.EmulatorHealth;
import io.hollowmark.scenario.measure.Figures;
import io.hollowmark.scenario.measure.Objective;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ReportBuilderTest {
  private static final Objective MET =
      new Objective("api.GET.pods.p99Millis", "resource scope", 5, 1000, Objective.MET);
  private static final Objective MISSED =
      new Objective("api.PUT.leases.p99Millis", "resource scope", 20_000, 1000, Objective.MISSED);
  private static final Objective DISTORTED =
      new Objective("podStartup.p99Millis", "pods", 7900, 5000, Objective.DISTORTED);

  @Test
  void summaryNamesEveryFigureThatIsOverItsLimit() {
    Report report = report("none", 0, MISSED, DISTORTED, MET);

    assertThat(Summary.of(report))
        .startsWith(
            "trial: PASSED (1 node, embedded control plane), with 1 objective missed, 1 objective distorted")
        .contains(
            "Objectives: 1 met, 1 missed, 1 distorted",
            "missed: api.PUT.leases.p99Millis",
            "distorted: podStartup.p99Millis (pods) is 7,900 ms",
            "neither met nor missed");
    assertThat(Json.MAPPER.valueToTree(report).path("objectives").findValuesAsText("met"))
        .containsExactly("false", "false", "true");
  }

  @Test
  void distortedFigureNeitherPassesNorFailsARunThatItsObjectivesDecide() {
    assertThat(report("upstream", 0, MET).verdict()).isEqualTo(Report.PASSED);
    assertThat(report("upstream", 0, DISTORTED, MET).verdict()).isEqualTo(Report.INVALID);
    assertThat(report("upstream", 0, DISTORTED, MISSED).reasons())
        .containsExactly(MISSED.complaint());
  }

  @Test
  void emulatorThatFellBehindMeetsAndMissesNothing() {
    assertThat(report("upstream", 3, MET, MISSED).objectives())
        .extracting(Objective::verdict)
        .containsOnly(Objective.DISTORTED);
  }

  private static Report report(String use, int lateLeases, Objective... objectives) {
    ReportBuilder report =
        new ReportBuilder(
            TestRuns.scenario(
                "{objectives: " + use + ", pools: [{count: 1}], steps: [{pause: 1s}]}"),
            TestRuns.EMBEDDED,
            "id",
            Timing.Clock.REAL);
    report.ended(Map.of(), new EmulatorHealth(1, 1, 300, 400, lateLeases, 0, 0, 9, 0, ""));
    report.measured(
        new Figures(
            Figures.NONE.pods(),
            Figures.NONE.metrics(),
            List.of(objectives),
            Map.of(),
            null,
            List.of(),
            List.of(),
            List.of(),
            List.of()));
    return report.report();
  }
}
