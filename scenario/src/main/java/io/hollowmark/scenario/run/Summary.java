package io.hollowmark.scenario.run;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Ascii;
import com.google.common.base.Strings;
import io.hollowmark.explain.Explanation;
import io.hollowmark.explain.workload.Humanize;
import io.hollowmark.scenario.measure.EmulatorHealth;
import io.hollowmark.scenario.measure.Objective;
import io.hollowmark.scenario.steps.StepResult;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** A report as a few lines for the terminal. */
public final class Summary {
  public static final String DISTORTION =
      "Distorted means neither met nor missed: the emulator's own lack of CPU could account for the figure. For a true one, use fewer nodes or a lower rate, or free the machine's cores.";
  private static final int DISPLACED_SHOWN = 20;
  private static final int DISTORTED_SHOWN = 5;

  private Summary() {}

  public static String of(Report report) {
    StringBuilder text =
        new StringBuilder(
            report.scenario()
                + ": "
                + Ascii.toUpperCase(report.verdict())
                + " ("
                + Humanize.count(report.cluster().nodes(), "node")
                + ", "
                + report.cluster().controlPlane()
                + " control plane"
                + (report.simulated() ? ", simulated time)" : ")")
                + (report.reservations().isEmpty()
                    ? ""
                    : ", with " + String.join(", ", report.reservations()))
                + "\n");
    int width = report.steps().stream().mapToInt(step -> step.name().length()).max().orElse(0);
    for (StepResult step : report.steps()) {
      text.append(
              ("  "
                      + Strings.padEnd(step.name(), width, ' ')
                      + "  "
                      + Strings.padEnd(step.verdict(), 11, ' ')
                      + (step.verdict().equals("skipped")
                          ? ""
                          : Strings.padStart(Humanize.seconds(step.seconds()), 11, ' '))
                      + (step.limit().isEmpty() || step.seconds() < 1
                          ? ""
                          : ", bounded by " + step.limit())
                      + (step.verdict().equals(Report.PASSED) && !step.message().isEmpty()
                          ? ". " + step.message()
                          : ""))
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
    text.append(displaced(report)).append(objectives(report));
    text.append(emulator(report));
    if (report.emulator().saturatedSeconds() > 0) {
      text.append(
          String.format(
              Locale.ROOT,
              "  It was short of CPU for %.1f s in all, which is part of the steps' times.\n",
              report.emulator().saturatedSeconds()));
    }
    report.reasons().forEach(reason -> text.append('\n').append(reason).append('\n'));
    return Humanize.printable(
            text + "\n" + new Explanation(report.findings(), report.notes()).text())
        .stripTrailing();
  }

  private static String emulator(Report report) {
    EmulatorHealth health = report.emulator();
    String cost =
        String.format(
            Locale.ROOT,
            "Emulator: %s, %.1f CPU-s, %,d MB",
            Humanize.seconds(health.wallSeconds()),
            health.cpuSeconds(),
            health.peakRssMegabytes());
    return report.simulated()
        ? cost + "; seed " + report.seed() + " gave the digest " + health.digest() + "\n"
        : String.format(
            Locale.ROOT,
            "%s, timers %.0f ms late at p99, %s\n",
            cost,
            health.lagP99Millis(),
            Humanize.count(health.lateLeases(), "late Lease"));
  }

  /** The workloads that lost pods, the worst off first. Empty if none did. */
  private static String displaced(Report report) {
    int more = report.displaced().size() - DISPLACED_SHOWN;
    return report.displaced().isEmpty()
        ? ""
        : report.displaced().stream()
            .limit(DISPLACED_SHOWN)
            .map(each -> "  " + each.sentence() + "\n")
            .collect(
                joining(
                    "",
                    "Displaced:\n",
                    more > 0 ? "  and " + more + " more; the reports have them all\n" : ""));
  }

  /** The counts, every objective that was missed, and the worst of the distorted ones. */
  public static String objectives(Report report) {
    if (report.objectives().isEmpty()) {
      return "";
    }
    List<Objective> distorted = report.objectives(Objective.DISTORTED);
    StringBuilder text =
        new StringBuilder(
            "Objectives: "
                + report.objectives(Objective.MET).size()
                + " met, "
                + report.objectives(Objective.MISSED).size()
                + " missed"
                + (distorted.isEmpty() ? "" : ", " + distorted.size() + " distorted")
                + (report.objectivesDecide()
                    ? "\n"
                    : " (they do not decide this scenario's verdict)\n"));
    List<Objective> over = distorted.stream().filter(Objective::overLimit).toList();
    Stream.concat(
            report.objectives(Objective.MISSED).stream(), over.stream().limit(DISTORTED_SHOWN))
        .forEach(
            objective ->
                text.append("  ")
                    .append(objective.verdict())
                    .append(": ")
                    .append(objective.complaint())
                    .append('\n'));
    if (over.size() > DISTORTED_SHOWN) {
      text.append("  distorted: ")
          .append(over.size() - DISTORTED_SHOWN)
          .append(" more over their limits; report.html names them\n");
    }
    if (!distorted.isEmpty()) {
      text.append("  ").append(DISTORTION).append('\n');
    }
    return text.toString();
  }
}
