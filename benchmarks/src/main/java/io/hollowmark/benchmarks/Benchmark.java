package io.hollowmark.benchmarks;

import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.Teardown;
import java.math.BigDecimal;
import java.util.Locale;
import java.util.function.Consumer;

/**
 * One measurement. Every class in this package that implements it is run, in the order of their
 * names.
 */
interface Benchmark {
  /** The word that chooses it on the command line. */
  String name();

  /** Starts what it needs, adds that to the teardown, and reports its rows. */
  void run(Environment environment, Teardown teardown, Consumer<Row> rows) throws Exception;

  /**
   * One line of the table.
   *
   * @param peer empty where the target is a plain figure
   */
  record Row(String what, String ours, String peer, String target, boolean met) {
    /** Ours against a peer's figure in the same unit, of which it may be at most a given share. */
    static Row ratio(
        String what, double ours, String peerName, double peer, String unit, double most) {
      return new Row(
          what,
          figure(ours, unit),
          peerName
              + " "
              + figure(peer, unit)
              + String.format(Locale.ROOT, " (ratio %.3f)", ours / peer),
          String.format(Locale.ROOT, "ratio ≤ %.3f", most),
          ours / peer <= most);
    }

    static Row atMost(String what, double ours, String unit, double most) {
      return new Row(what, figure(ours, unit), "", "≤ " + figure(most, unit), ours <= most);
    }

    static Row atLeast(String what, double ours, String unit, double least) {
      return new Row(what, figure(ours, unit), "", "≥ " + figure(least, unit), ours >= least);
    }

    /** A figure that has no target. */
    static Row noted(String what, String ours, String peer) {
      return new Row(what, ours, peer, "", true);
    }

    static String figure(double value, String unit) {
      return (BigDecimal.valueOf(value)
                  .round(new java.math.MathContext(3))
                  .stripTrailingZeros()
                  .toPlainString()
              + " "
              + unit)
          .strip();
    }
  }
}
