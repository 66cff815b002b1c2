package io.hollowmark.explain;

import com.google.common.collect.Multimaps;
import io.hollowmark.explain.workload.Humanize;
import java.util.List;

/** Findings, and notes on what could not be checked. */
public record Explanation(List<Finding> findings, List<String> notes) {
  private static final int SHOWN_PER_CAUSE = 10;

  /** For a terminal. Past ten findings of a cause it gives only their number. */
  public String text() {
    StringBuilder text = new StringBuilder();
    Multimaps.index(findings, Finding::cause)
        .asMap()
        .forEach(
            (cause, group) -> {
              group.stream()
                  .limit(SHOWN_PER_CAUSE)
                  .forEach(
                      finding -> {
                        text.append(cause)
                            .append(": ")
                            .append(finding.object())
                            .append(
                                finding.count() > 0
                                    ? " (" + Humanize.count(finding.count(), "pod") + ")"
                                    : "")
                            .append('\n');
                        text.append(
                            finding.nodes().isEmpty()
                                ? ""
                                : "  nodes:    " + Humanize.some(finding.nodes()) + "\n");
                        text.append("  evidence: ")
                            .append(finding.evidence().replace("\n", "\n            "))
                            .append(
                                finding.advice().isEmpty()
                                    ? ""
                                    : "\n  advice:   " + finding.advice())
                            .append("\n\n");
                      });
              text.append(
                  group.size() > SHOWN_PER_CAUSE
                      ? cause
                          + ": "
                          + Humanize.count(group.size() - SHOWN_PER_CAUSE, "more workload")
                          + "; the JSON has them all\n\n"
                      : "");
            });
    notes.forEach(note -> text.append("note: ").append(note).append('\n'));
    return Humanize.printable(text.toString());
  }
}
