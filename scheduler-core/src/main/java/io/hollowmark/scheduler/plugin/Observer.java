package io.hollowmark.scheduler.plugin;

/**
 * For a plugin that keeps an index of its own. It hears of every change, wherever it is enabled.
 */
public interface Observer extends Plugin {
  void observe(Change change);
}
