package io.hollowmark.scheduler.plugin;

/** Runs once a node is chosen, before the next pod's attempt. */
public interface Reserve extends Plugin {
  Verdict reserve(PodView pod, String node);

  /**
   * Runs, last plugin first, when this or any later step fails, even if {@link #reserve} was not
   * reached.
   */
  void unreserve(PodView pod, String node);
}
