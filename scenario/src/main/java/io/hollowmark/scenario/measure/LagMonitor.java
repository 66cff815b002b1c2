package io.hollowmark.scenario.measure;

import io.hollowmark.cluster.upstream.ProcessMemory;
import io.hollowmark.runtime.loop.Loop;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.HdrHistogram.Histogram;
import org.HdrHistogram.SynchronizedHistogram;

/** Measures how late this process runs its timers, on every thread that carries loops. */
final class LagMonitor implements AutoCloseable {
  private static final Duration PERIOD = Duration.ofMillis(50);

  private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

  private final Histogram lag = new SynchronizedHistogram(3);
  private final long gcMillisBefore = gcMillis();
  private final AtomicLong longestPause = new AtomicLong();
  private final AtomicLong gcMillisSeen = new AtomicLong(gcMillisBefore);
  private final Saturation saturation;
  private volatile boolean closed;

  LagMonitor(List<Loop> loops, long start) {
    saturation = new Saturation(start);
    loops.forEach(loop -> loop.execute(() -> tick(loop, saturation.sampler())));
  }

  Saturation saturation() {
    return saturation;
  }

  static double cpuSeconds() {
    return ProcessHandle.current().info().totalCpuDuration().orElse(Duration.ZERO).toMillis() / 1e3;
  }

  EmulatorHealth health(double cpuSecondsBefore, long lateLeases, Duration wall, String digest) {
    return new EmulatorHealth(
        Math.round((cpuSeconds() - cpuSecondsBefore) * 100) / 100.0,
        Math.round(ProcessMemory.peakMegabytes(ProcessHandle.current()).orElse(0)),
        Latency.of(lag).p99Millis(),
        lag.getMaxValue() / 1e3,
        lateLeases,
        (gcMillis() - gcMillisBefore) / 1e3,
        longestPause.get(),
        saturation.total().toMillis() / 1e3,
        wall.toMillis() / 1e3,
        digest);
  }

  @Override
  public void close() {
    closed = true;
  }

  private void tick(Loop loop, Saturation.Sampler sampler) {
    long cpu = THREADS.getCurrentThreadCpuTime();
    long due = loop.nanos() + PERIOD.toNanos();
    loop.after(
        PERIOD,
        () -> {
          if (!closed) {
            long late = Math.max(0, loop.nanos() - due);
            sampler.sample(loop.nanos(), THREADS.getCurrentThreadCpuTime() - cpu, late);
            // A long stall also counts for the timers that would have fallen due during it.
            lag.recordValueWithExpectedInterval(late / 1000, PERIOD.toNanos() / 1000);
            long collected = gcMillis();
            longestPause.accumulateAndGet(collected - gcMillisSeen.getAndSet(collected), Math::max);
            tick(loop, sampler);
          }
        });
  }

  private static long gcMillis() {
    return ManagementFactory.getGarbageCollectorMXBeans().stream()
        .mapToLong(GarbageCollectorMXBean::getCollectionTime)
        .sum();
  }
}
