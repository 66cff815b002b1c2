package io.hollowmark.scheduler.plugin;

/** A part of the scheduler. It takes part at each extension point whose interface it implements. */
public interface Plugin {
  /** The name that configuration and messages use. */
  String name();
}
