package io.hollowmark.node.pod;

/** How far an admitted pod has come. It only moves forward. */
enum PodWorkerState {
  /** Its containers are started, and restarted. */
  ACTIVE,
  STOPPING,
  /** Nothing runs, but its volumes are still there. */
  STOPPED,
  /** It holds nothing, and may be deleted. */
  FINISHED;

  boolean stopped() {
    return this == STOPPED || this == FINISHED;
  }
}
