package example;

import io.hollowmark.kube.yaml.Value;
import io.hollowmark.scheduler.plugin.ClusterHandle;
import io.hollowmark.scheduler.plugin.Plugin;
import io.hollowmark.scheduler.plugin.PluginFactory;

/** Gives the plugin its name, and reads its one argument. */
public final class PowerBudgetFactory implements PluginFactory {
  private static final int DEFAULT_WATTS = 10_000;

  @Override
  public String name() {
    return "PowerBudget";
  }

  @Override
  public Plugin create(Value arguments, ClusterHandle cluster) {
    Value watts = arguments.allowKeys("wattsPerRack").get("wattsPerRack");
    return new PowerBudget(
        cluster, watts.present() ? watts.integer(1, Integer.MAX_VALUE) : DEFAULT_WATTS);
  }
}
