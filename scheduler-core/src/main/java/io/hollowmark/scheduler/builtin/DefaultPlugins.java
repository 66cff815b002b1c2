package io.hollowmark.scheduler.builtin;

import io.hollowmark.scheduler.plugin.Plugin;
import java.util.List;

/** The plugins of the default profile, in upstream's order. */
public final class DefaultPlugins {
  private DefaultPlugins() {}

  public static List<Plugin> create() {
    return List.of(new TaintToleration(), new NodeAffinity(), new NodeResourcesFit());
  }
}
