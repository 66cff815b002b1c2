package io.hollowmark.scale.measure;

import io.hollowmark.kube.time.Loop;
import io.hollowmark.scale.upstream.ProcessMemory;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.HdrHistogram.Histogram;
import org.HdrHistogram.SynchronizedHistogram;

/** Measures how late this process runs its timers, on every thread that carries loops. */
final class SelfCheck implements AutoCloseable {
  private static final Duration PERIOD = Duration.ofMillis(50);

  private final Histogram lag = new SynchronizedHistogram(3);
  private final long gcMillisBefore = gcMillis();
  private final AtomicLong longestPause = new AtomicLong();
  private final AtomicLong gcMillisSeen = new AtomicLong(gcMillisBefore);
  private volatile boolean closed;

  SelfCheck(List<Loop> loops) {
    loops.forEach(loop -> loop.execute(() -> tick(loop)));
  }

  static double cpuSeconds() {
    return ProcessHandle.current().info().totalCpuDuration().orElse(Duration.ZERO).toMillis() / 1e3;
  }

  EmulatorHealth health(double cpuSecondsBefore, long lateLeases) {
    return new EmulatorHealth(
        Math.round((cpuSeconds() - cpuSecondsBefore) * 100) / 100.0,
        Math.round(ProcessMemory.peakMegabytes(ProcessHandle.current()).orElse(0)),
        Latency.of(lag).p99Millis(),
        lag.getMaxValue() / 1e3,
        lateLeases,
        (gcMillis() - gcMillisBefore) / 1e3,
        longestPause.get());
  }

  @Override
  public void close() {
    closed = true;
  }

  private void tick(Loop loop) {
    long due = loop.nanos() + PERIOD.toNanos();
    loop.after(
        PERIOD,
        () -> {
          if (!closed) {
            // A long stall also counts for the timers that would have fallen due during it.
            lag.recordValueWithExpectedInterval(
                Math.max(0, (loop.nanos() - due) / 1000), PERIOD.toNanos() / 1000);
            long collected = gcMillis();
            longestPause.accumulateAndGet(collected - gcMillisSeen.getAndSet(collected), Math::max);
            tick(loop);
          }
        });
  }

  private static long gcMillis() {
    return ManagementFactory.getGarbageCollectorMXBeans().stream()
        .mapToLong(GarbageCollectorMXBean::getCollectionTime)
        .sum();
  }
}
