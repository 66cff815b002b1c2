package io.hollowmark.node.kubelet;

import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import org.HdrHistogram.Histogram;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Measures how late the nodes' Lease timers run, which shows whether the process keeps up. Safe for
 * any thread.
 */
public final class LeaseMetrics {
  /**
   * Half a period. A slow or absent server does not count: it delays a renewal's end, not its
   * start.
   */
  private static final Duration LATE = Duration.ofSeconds(5);

  private static final Logger LOG = LoggerFactory.getLogger(LeaseMetrics.class);

  private final LongAdder lateLeases = new LongAdder();
  private final org.HdrHistogram.Recorder lagMillis = new org.HdrHistogram.Recorder(2);
  private final Set<String> warned = ConcurrentHashMap.newKeySet();

  public long lateLeases() {
    return lateLeases.sum();
  }

  /** How late timers have run since the last call, in milliseconds. */
  public Histogram takeLag() {
    return lagMillis.getIntervalHistogram();
  }

  void renewalBegun(long lagNanos) {
    lagMillis.recordValue(TimeUnit.NANOSECONDS.toMillis(Math.max(0, lagNanos)));
    if (lagNanos > LATE.toNanos()) {
      lateLeases.increment();
      warnOnce(
          "late",
          "a Lease was renewed late: this process has too many nodes for its CPU or memory");
    }
  }

  /** Logs the first of each topic, however many nodes meet it. */
  void warnOnce(String topic, String message) {
    if (warned.add(topic)) {
      LOG.warn("{}", message);
    }
  }
}
