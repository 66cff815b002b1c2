package io.hollowmark.report.compare;

import com.google.common.math.DoubleMath;
import com.google.common.primitives.Doubles;
import java.util.Arrays;
import java.util.OptionalInt;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import org.apache.commons.math3.distribution.TDistribution;
import org.apache.commons.math3.stat.descriptive.SummaryStatistics;

/**
 * How one metric moved, by Welch's interval for a difference of means. Differences are in the
 * metric's own unit, new minus base.
 *
 * @param margin half the interval's width; infinite if a side has one run
 * @param moreRuns for {@code CANNOT_TELL}, how many more on each side would settle it if mean and
 *     spread stay; empty if no sensible number would
 */
public record MetricChange(
    String metric,
    double base,
    double difference,
    double margin,
    Verdict verdict,
    OptionalInt moreRuns) {
  /** From the best news to the worst. */
  public enum Verdict {
    UNCHANGED,
    CANNOT_TELL,
    REGRESSED
  }

  private static final int MOST_RUNS = 1000;

  /** The variance of rounding. Two equal counts do not show that there is no noise. */
  private static final double ROUNDING = 1.0 / 12;

  /**
   * @param alpha the chance that the interval misses the true difference
   */
  static MetricChange of(
      String metric, double[] before, double[] after, double tolerance, double alpha) {
    SummaryStatistics base = summary(before);
    SummaryStatistics next = summary(after);
    double difference = next.getMean() - base.getMean();
    int fewest = Math.min(before.length, after.length);
    if (fewest < 2) {
      return new MetricChange(
          metric,
          base.getMean(),
          difference,
          Double.POSITIVE_INFINITY,
          Verdict.CANNOT_TELL,
          OptionalInt.of(2 - fewest));
    }
    double[] all = Doubles.concat(before, after);
    if (Doubles.min(all) == Doubles.max(all)) {
      return new MetricChange(metric, base.getMean(), 0, 0, Verdict.UNCHANGED, OptionalInt.empty());
    }
    double floor =
        Arrays.stream(all).allMatch(DoubleMath::isMathematicalInteger) ? ROUNDING : ROUNDING * 1e-6;
    double baseVariance = Math.max(floor, base.getVariance());
    double nextVariance = Math.max(floor, next.getVariance());
    double worse = metric.endsWith("PerSecond") ? -difference : difference;
    double allowed = tolerance * Math.abs(base.getMean());
    IntToDoubleFunction marginWith =
        more ->
            margin(
                baseVariance,
                Math.max(before.length, fewest + more),
                nextVariance,
                Math.max(after.length, fewest + more),
                alpha);
    Verdict verdict = judge(worse, marginWith.applyAsDouble(0), allowed);
    OptionalInt more =
        verdict != Verdict.CANNOT_TELL
            ? OptionalInt.empty()
            : IntStream.iterate(1, runs -> runs <= MOST_RUNS, runs -> runs + 1 + runs / 20)
                .filter(
                    runs ->
                        judge(worse, marginWith.applyAsDouble(runs), allowed)
                            != Verdict.CANNOT_TELL)
                .findFirst();
    return new MetricChange(
        metric, base.getMean(), difference, marginWith.applyAsDouble(0), verdict, more);
  }

  /** For a figure that more runs would not make trustworthy. */
  MetricChange undecided() {
    return new MetricChange(
        metric, base, difference, margin, Verdict.CANNOT_TELL, OptionalInt.empty());
  }

  private static Verdict judge(double worse, double margin, double allowed) {
    return worse - margin > 0 && worse > allowed
        ? Verdict.REGRESSED
        : worse + margin < allowed ? Verdict.UNCHANGED : Verdict.CANNOT_TELL;
  }

  private static double margin(
      double baseVariance, int baseRuns, double nextVariance, int nextRuns, double alpha) {
    double left = baseVariance / baseRuns;
    double right = nextVariance / nextRuns;
    double freedom =
        (left + right)
            * (left + right)
            / (left * left / (baseRuns - 1) + right * right / (nextRuns - 1));
    return new TDistribution(null, freedom).inverseCumulativeProbability(1 - alpha / 2)
        * Math.sqrt(left + right);
  }

  private static SummaryStatistics summary(double[] values) {
    SummaryStatistics summary = new SummaryStatistics();
    Arrays.stream(values).forEach(summary::addValue);
    return summary;
  }
}
