package io.hollowmark.scenario.measure;

import io.hollowmark.explain.workload.Humanize;
import java.util.List;
import java.util.Locale;

/**
 * A workload that lost pods which no step deleted.
 *
 * @param reason {@code preempted}, {@code evicted} or {@code node-removed}
 * @param outOf how many pods it had on nodes before it lost the first
 * @param by the run's workloads that preempted them
 * @param step the step during which it lost the first
 * @param withoutRoom how many had no successor on a node when the run ended
 */
public record Displaced(
    String object,
    int pods,
    String reason,
    int outOf,
    List<String> by,
    String step,
    int withoutRoom) {
  public String sentence() {
    return String.format(
        Locale.ROOT,
        "%s: %s %s%s during step %s; %s.",
        object,
        pods < outOf
            ? String.format(Locale.ROOT, "%,d of its %,d pods", pods, outOf)
            : Humanize.count(pods, "pod"),
        reason.equals(Displacements.NODE_REMOVED) ? "lost with removed nodes" : reason,
        by.isEmpty() ? "" : " by " + Humanize.some(by),
        step,
        withoutRoom == 0
            ? "all found room again"
            : String.format(
                Locale.ROOT, "%,d had not found room again when the run ended", withoutRoom));
  }
}
