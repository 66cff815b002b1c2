package io.hollowmark.scenario.measure;

import java.time.Duration;
import java.util.BitSet;

/**
 * Finds the periods in which the emulator was short of CPU: one of its threads was always busy, or
 * ran its timers late. Only in those can it have delayed a request or a pod. Safe for any thread.
 */
final class Saturation {
  private static final long SLOT_NANOS = Duration.ofMillis(500).toNanos();
  private static final double BUSY_SHARE = 0.8;
  private static final double LATE_SHARE = 0.2;

  /** A rest of so few slots is too short to work off what has queued up. */
  private static final int LONGEST_BREATH = 2;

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

  /** The most that can have fallen into any one period of this length. */
  synchronized Duration mostWithin(Duration period) {
    long width = period.toNanos() / SLOT_NANOS + 1;
    int most = 0;
    int inside = 0;
    for (int slot = 0; slot < slots.length(); slot++) {
      inside += slots.get(slot) ? 1 : 0;
      inside -= slot >= width && slots.get((int) (slot - width)) ? 1 : 0;
      most = Math.max(most, inside);
    }
    return Duration.ofNanos(most * SLOT_NANOS);
  }

  private synchronized void mark(int from, int to) {
    int last = slots.previousSetBit(from);
    slots.set(last >= 0 && from - last <= LONGEST_BREATH + 1 ? last : from, to);
  }

  private int slot(long nanos) {
    return (int) ((nanos - start) / SLOT_NANOS);
  }
}
