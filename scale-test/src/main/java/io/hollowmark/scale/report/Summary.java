package io.hollowmark.scale.report;

import com.google.common.base.Ascii;
import com.google.common.base.Strings;
import io.hollowmark.scale.explain.Explanation;
import io.hollowmark.scale.measure.Objective;
import io.hollowmark.scale.steps.StepResult;
import io.hollowmark.scale.workload.Words;
import java.util.Locale;

/** A report as a few lines for the terminal. */
public final class Summary {
  private Summary() {}

  public static String of(Report report) {
    StringBuilder text =
        new StringBuilder(
            report.scenario()
                + ": "
                + Ascii.toUpperCase(report.verdict())
                + " ("
                + Words.count(report.cluster().nodes(), "node")
                + ", "
                + report.cluster().controlPlane()
                + " control plane)\n");
    int width = report.steps().stream().mapToInt(step -> step.name().length()).max().orElse(0);
    for (StepResult step : report.steps()) {
      text.append(
              ("  "
                      + Strings.padEnd(step.name(), width, ' ')
                      + "  "
                      + Strings.padEnd(step.verdict(), 11, ' ')
                      + (step.verdict().equals("skipped")
                          ? ""
                          : String.format(Locale.ROOT, "%7.1f s", step.seconds()))
                      + (step.verdict().equals(Report.PASSED) ? "  " + step.message() : ""))
                  .stripTrailing())
          .append('\n');
    }
    text.append(
        String.format(
            Locale.ROOT,
            "Pods: %,d created, %,d Ready at the peak, with %,d distinct IPs\n",
            report.pods().created(),
            report.pods().peakReady(),
            report.pods().peakDistinctIps()));
    if (!report.objectives().isEmpty()) {
      long met = report.objectives().stream().filter(Objective::met).count();
      text.append("Objectives: ")
          .append(met)
          .append(" of ")
          .append(report.objectives().size())
          .append(report.objectivesDecide() ? " met\n" : " met (only reported)\n");
    }
    text.append(
        String.format(
            Locale.ROOT,
            "Emulator: %.1f CPU-s, %,d MB, timers %.0f ms late at p99, %s\n",
            report.emulator().cpuSeconds(),
            report.emulator().peakRssMegabytes(),
            report.emulator().lagP99Millis(),
            Words.count(report.emulator().lateLeases(), "late Lease")));
    report.reasons().forEach(reason -> text.append('\n').append(reason).append('\n'));
    return Words.printable(text + "\n" + new Explanation(report.findings(), report.notes()).text())
        .stripTrailing();
  }
}
