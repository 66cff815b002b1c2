package io.hollowmark.scenario.measure;

import java.util.Optional;
import java.util.function.DoubleUnaryOperator;
import org.HdrHistogram.Histogram;

/**
 * Pods bound per second, over the time in which pods were being bound. A pause of over two seconds
 * does not count.
 */
public final class BindingRate {
  private static final long SECOND = 1_000_000_000L;
  private static final long PAUSE = 2 * SECOND;

  /** The mean, and the spread over whole seconds. */
  public record Throughput(
      double podsPerSecond, double perc50, double perc90, double perc99, double max) {}

  private final Histogram seconds = Latency.histogram();
  private boolean any;
  private long last;
  private long busyNanos;
  private long gaps;
  private long inThisSecond;

  void bound(long now) {
    if (any && now - last <= PAUSE) {
      long second = busyNanos / SECOND;
      busyNanos += now - last;
      gaps++;
      for (; second < busyNanos / SECOND; second++) {
        seconds.recordValue(inThisSecond);
        inThisSecond = 0;
      }
    }
    inThisSecond++;
    any = true;
    last = now;
  }

  /** Empty until two pods have been bound in a row. */
  Optional<Throughput> throughput() {
    if (busyNanos == 0) {
      return Optional.empty();
    }
    double mean = Math.round(gaps * 1e11 / busyNanos) / 100.0;
    DoubleUnaryOperator at =
        percentile ->
            seconds.getTotalCount() == 0 ? mean : (double) seconds.getValueAtPercentile(percentile);
    return Optional.of(
        new Throughput(
            mean,
            at.applyAsDouble(50),
            at.applyAsDouble(90),
            at.applyAsDouble(99),
            at.applyAsDouble(100)));
  }
}
