package io.hollowmark.scheduler.plugin;

/** Runs before a pod enters the queue. A pod that is held back gets no condition or Event. */
public interface PreEnqueue extends Plugin {
  boolean admits(PodView pod);
}
