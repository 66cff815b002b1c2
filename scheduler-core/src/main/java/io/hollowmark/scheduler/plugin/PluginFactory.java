package io.hollowmark.scheduler.plugin;

import io.hollowmark.kube.yaml.Value;

/**
 * Makes a plugin. A jar offers one by naming it in {@code
 * META-INF/services/io.hollowmark.scheduler.plugin.PluginFactory}.
 */
public interface PluginFactory {
  /** The name that configuration and messages use. */
  String name();

  /**
   * Called for each profile that enables the plugin, and once more beforehand to check the
   * configuration, so it should start nothing.
   *
   * @param arguments the {@code args} of its {@code pluginConfig} entry, which may be absent.
   *     Accessors refuse a wrong value with file and line.
   */
  Plugin create(Value arguments, ClusterHandle cluster);
}
