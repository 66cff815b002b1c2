package io.hollowmark.scheduler.plugin;

import java.util.concurrent.CompletionStage;

/** Prepares a binding. Plugins run one after another, and pods side by side. */
public interface PreBind extends Plugin {
  /** The stage may complete on any thread. A failure undoes the placement. */
  CompletionStage<Void> preBind(PodView pod, String node);
}
