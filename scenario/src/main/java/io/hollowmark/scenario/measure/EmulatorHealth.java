package io.hollowmark.scenario.measure;

import io.hollowmark.explain.workload.Humanize;
import java.util.Locale;
import java.util.Optional;

/**
 * How well this process kept up.
 *
 * @param saturatedSeconds for how long in all it was short of CPU
 * @param wallSeconds on the machine's clock, from the start of the cluster to the end of the steps
 * @param digest of a simulated run's writes, which its scenario and seed decide; else empty
 */
public record EmulatorHealth(
    double cpuSeconds,
    long peakRssMegabytes,
    double lagP99Millis,
    double lagMaxMillis,
    long lateLeases,
    double gcSeconds,
    long gcMaxPauseMillis,
    double saturatedSeconds,
    double wallSeconds,
    String digest) {
  /** Of a run that ended before its first step. */
  public static final EmulatorHealth UNKNOWN = new EmulatorHealth(0, 0, 0, 0, 0, 0, 0, 0, 0, "");

  /** Timers this late distort figures that are held against a limit of a second. */
  public static final long LAG_LIMIT_MILLIS = 1000;

  /** Why the run's figures describe the emulator, and what to change. Empty if it kept up. */
  public Optional<String> complaint() {
    if (lateLeases == 0 && lagP99Millis <= LAG_LIMIT_MILLIS) {
      return Optional.empty();
    }
    return Optional.of(
        String.format(
                Locale.ROOT,
                "The emulator fell behind: its timers ran %,.0f ms late at the 99th percentile, and %s late. ",
                lagP99Millis,
                Humanize.count(lateLeases, "Lease") + (lateLeases == 1 ? " was" : " were"))
            + (gcMaxPauseMillis * 2 > lagMaxMillis
                ? "Garbage collection paused it for up to "
                    + gcMaxPauseMillis
                    + " ms: give it more heap with JAVA_OPTS=-Xmx…, or use fewer pods."
                : "Use fewer nodes, a lower rate or --traffic lean, free the machine's cores, or spread the nodes over shards with --external-nodes."));
  }
}
