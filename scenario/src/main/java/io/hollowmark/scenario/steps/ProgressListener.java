package io.hollowmark.scenario.steps;

/** Hears how a run is getting on. */
public interface ProgressListener {
  ProgressListener NONE = new ProgressListener() {};

  default void say(String line) {}

  /** So many of a step's objects or pods have come this far. It is called often. */
  default void advance(String step, long done, long total) {}
}
