package io.hollowmark.report.compare;

import static java.util.Comparator.comparing;

import com.google.common.base.Ascii;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Iterables;
import com.google.common.collect.Sets;
import io.hollowmark.explain.workload.Humanize;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.failure.Suggestions;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;

/**
 * The changes in many metrics. The intervals are widened (Bonferroni) so that all of them hold
 * together 19 times in 20.
 */
public record Comparison(List<MetricChange> changes, List<String> notes, Set<String> distorted) {
  private static final double ALPHA = 0.05;

  /** Compares the chosen metrics or, if none is chosen, every one that both sides have. */
  public static Comparison of(Runs base, Runs next, List<String> chosen, double tolerance) {
    List<String> notes = new ArrayList<>();
    Iterables.concat(base.invalid(), next.invalid())
        .forEach(file -> notes.add("Left out as invalid: " + file));
    if (base.metrics().isEmpty() || next.metrics().isEmpty()) {
      return new Comparison(List.of(), notes, Set.of());
    }
    Set<String> settings = Sets.union(base.settings(), next.settings());
    if (settings.size() > 1) {
      notes.add("The runs are not all alike: " + String.join("; ", settings) + ".");
    }
    Set<String> known = new TreeSet<>(Sets.union(base.names(), next.names()));
    List<String> shared =
        known.stream()
            .filter(name -> base.values(name).length > 0 && next.values(name).length > 0)
            .toList();
    for (String name : chosen) {
      if (!shared.contains(name)) {
        throw new BadInput(
            known.contains(name)
                ? "only one side has the metric " + name
                : "no metric \"" + name + "\" " + Suggestions.hint(name, shared));
      }
    }
    if (chosen.isEmpty() && shared.size() < known.size()) {
      notes.add(
          "Only one side has "
              + Humanize.some(Sets.difference(known, ImmutableSet.copyOf(shared)))
              + ".");
    }
    List<String> names = chosen.isEmpty() ? shared : chosen.stream().distinct().toList();
    Set<String> distorted = Sets.union(base.distorted(), next.distorted());
    return new Comparison(
        names.stream()
            .map(
                name ->
                    MetricChange.of(
                        name,
                        base.values(name),
                        next.values(name),
                        tolerance,
                        ALPHA / names.size()))
            .map(change -> distorted.contains(change.metric()) ? change.undecided() : change)
            .sorted(comparing(MetricChange::verdict).reversed())
            .toList(),
        notes,
        distorted);
  }

  /** The worst of them. With nothing to compare, one cannot tell. */
  public MetricChange.Verdict verdict() {
    return changes.stream()
        .map(MetricChange::verdict)
        .max(Comparator.naturalOrder())
        .orElse(MetricChange.Verdict.CANNOT_TELL);
  }

  public String text() {
    String row =
        "%-"
            + Math.max(
                6, changes.stream().mapToInt(change -> change.metric().length()).max().orElse(0))
            + "s %10s %10s %9s  %-22s %s\n";
    StringBuilder text =
        new StringBuilder(
            String.format(
                Locale.ROOT, row, "METRIC", "BASE", "NEW", "CHANGE", "95% INTERVAL", "VERDICT"));
    for (MetricChange change : changes) {
      String interval =
          Double.isInfinite(change.margin())
              ? "needs two runs a side"
              : relative(change, change.difference() - change.margin())
                  + " to "
                  + relative(change, change.difference() + change.margin());
      String advice =
          change.verdict() != MetricChange.Verdict.CANNOT_TELL
              ? ""
              : distorted.contains(change.metric())
                  ? ": the emulator distorted it"
                  : change.moreRuns().isEmpty()
                      ? ": too close to the tolerance for more runs to settle"
                      : ": "
                          + (Double.isInfinite(change.margin()) ? "at least " : "about ")
                          + Humanize.count(change.moreRuns().getAsInt(), "more run")
                          + " a side";
      text.append(
          String.format(
              Locale.ROOT,
              row,
              change.metric(),
              plain(change.base()),
              plain(change.base() + change.difference()),
              relative(change, change.difference()),
              interval,
              word(change.verdict()) + advice));
    }
    notes.forEach(note -> text.append("note: ").append(note).append('\n'));
    return Humanize.printable(text + "Result: " + word(verdict()));
  }

  private static String word(MetricChange.Verdict verdict) {
    return Ascii.toLowerCase(verdict.name()).replace('_', ' ');
  }

  /** From a base of zero there is no percentage. */
  private static String relative(MetricChange change, double difference) {
    return change.base() == 0
        ? String.format(Locale.ROOT, "%+.1f", difference)
        : String.format(Locale.ROOT, "%+.1f%%", 100 * difference / Math.abs(change.base()));
  }

  private static String plain(double value) {
    return BigDecimal.valueOf(value).round(new MathContext(4)).stripTrailingZeros().toPlainString();
  }
}
