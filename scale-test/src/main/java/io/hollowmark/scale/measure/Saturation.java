package io.hollowmark.scale.measure;

import java.time.Duration;
import java.util.BitSet;

/**
 * Finds the times in which the emulator was short of CPU: one of its threads had no rest, or ran
 * its timers late. Work queues up only during such a stretch, so the longest one bounds the delay
 * that the emulator added to any request or pod. Safe for any thread.
 */
final class Saturation {
  private static final long SLOT_NANOS = Duration.ofMillis(500).toNanos();
  private static final double BUSY_SHARE = 0.8;
  private static final double LATE_SHARE = 0.2;

  /** Takes the samples of one thread, in order. */
  final class Sampler {
    private long since = start;
    private long busy;
    private long late;

    /** Both durations are those since the last sample. */
    void sample(long now, long cpuNanos, long lateNanos) {
      busy += cpuNanos;
      late += lateNanos;
      if (slot(now) > slot(since)) {
        if (busy >= BUSY_SHARE * (double) (now - since)
            || late >= LATE_SHARE * (double) (now - since)) {
          mark(slot(since), slot(now));
        }
        since = now;
        busy = 0;
        late = 0;
      }
    }
  }

  private final long start;
  private final BitSet slots = new BitSet();

  Saturation(long start) {
    this.start = start;
  }

  Sampler sampler() {
    return new Sampler();
  }

  synchronized Duration total() {
    return Duration.ofNanos(slots.cardinality() * SLOT_NANOS);
  }

  synchronized Duration longest() {
    int longest = 0;
    for (int from = slots.nextSetBit(0);
        from >= 0;
        from = slots.nextSetBit(slots.nextClearBit(from))) {
      longest = Math.max(longest, slots.nextClearBit(from) - from);
    }
    return Duration.ofNanos(longest * SLOT_NANOS);
  }

  private synchronized void mark(int from, int to) {
    slots.set(from, to);
  }

  private int slot(long nanos) {
    return (int) ((nanos - start) / SLOT_NANOS);
  }
}
