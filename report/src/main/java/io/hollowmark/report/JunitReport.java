package io.hollowmark.report;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.ImmutableMap;
import io.hollowmark.explain.Explanation;
import io.hollowmark.scenario.run.Report;
import io.hollowmark.scenario.run.Summary;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;

/**
 * A report as JUnit XML: a case for each step and one for the verdict, which carries the findings.
 */
final class JunitReport {
  private JunitReport() {}

  static String of(Report report) {
    List<Map<String, Object>> cases = new ArrayList<>();
    report
        .steps()
        .forEach(
            step ->
                cases.add(
                    testCase(step.name(), step.seconds(), step.verdict(), step.message(), "")));
    cases.add(
        testCase(
            "verdict",
            0,
            report.verdict(),
            String.join(" ", report.reasons()),
            new Explanation(report.findings(), List.of()).text()));
    Function<String, Long> count =
        sort -> cases.stream().filter(each -> Boolean.TRUE.equals(each.get(sort))).count();
    return Templates.fill(
        "junit.xml.mustache",
        ImmutableMap.of(
            "scenario",
            report.scenario(),
            "startedAt",
            report.startedAt(),
            "cases",
            cases,
            "output",
            report.displaced().stream()
                    .map(each -> "Displaced: " + each.sentence() + "\n")
                    .collect(joining())
                + Summary.objectives(report),
            "tests",
            cases.size(),
            "failures",
            count.apply("failure"),
            "errors",
            count.apply("error"),
            "skips",
            count.apply("skipped")));
  }

  private static Map<String, Object> testCase(
      String name, double seconds, String verdict, String message, String detail) {
    return ImmutableMap.of(
        "name",
        name,
        "time",
        String.format(Locale.ROOT, "%.3f", seconds),
        "message",
        message,
        "detail",
        detail,
        "failure",
        verdict.equals(Report.FAILED),
        "skipped",
        verdict.equals("skipped"),
        "error",
        verdict.equals(Report.INVALID) || verdict.equals("interrupted"));
  }
}
