package io.hollowmark.scheduler.plugin;

import java.util.concurrent.CompletionStage;

/**
 * Allows, refuses or delays a binding. While a pod waits here it keeps its room, and other pods are
 * scheduled.
 */
public interface Permit extends Plugin {
  /** The stage may complete on any thread. After 15 minutes the pod is refused. */
  CompletionStage<Verdict> permit(PodView pod, String node);
}
