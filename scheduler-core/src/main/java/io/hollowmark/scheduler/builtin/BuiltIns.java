package io.hollowmark.scheduler.builtin;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import io.hollowmark.kube.yaml.Value;
import io.hollowmark.scheduler.plugin.Bind;
import io.hollowmark.scheduler.plugin.ClusterHandle;
import io.hollowmark.scheduler.plugin.Plugin;
import io.hollowmark.scheduler.plugin.PluginFactory;
import io.hollowmark.scheduler.plugin.QueueSort;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;

/** The plugins that come with the scheduler, under upstream's names. */
public final class BuiltIns {
  private record BuiltIn(
      String name, int weight, BiFunction<Value, ClusterHandle, Plugin> constructor)
      implements PluginFactory {
    @Override
    public Plugin create(Value arguments, ClusterHandle cluster) {
      return constructor.apply(arguments, cluster);
    }
  }

  private static final List<BuiltIn> DEFAULTS =
      List.of(
          plain("SchedulingGates", 1, cluster -> new SchedulingGates()),
          plain(
              "PrioritySort", 1, cluster -> (QueueSort) pod -> new long[] {-(long) pod.priority()}),
          plain("NodeUnschedulable", 1, cluster -> new NodeUnschedulable()),
          plain("NodeName", 1, cluster -> new NodeName()),
          plain("TaintToleration", 3, cluster -> new TaintToleration()),
          new BuiltIn("NodeAffinity", 2, (arguments, cluster) -> new NodeAffinity(arguments)),
          plain("NodePorts", 1, cluster -> new NodePorts()),
          new BuiltIn(
              "NodeResourcesFit", 1, (arguments, cluster) -> new NodeResourcesFit(arguments)),
          plain("VolumeRestrictions", 1, VolumeRestrictions::new),
          plain("NodeVolumeLimits", 1, NodeVolumeLimits::new),
          new BuiltIn("VolumeBinding", 1, VolumeBinding::new),
          plain("VolumeZone", 1, VolumeZone::new),
          new BuiltIn("PodTopologySpread", 2, PodTopologySpread::new),
          new BuiltIn("InterPodAffinity", 2, InterPodAffinity::new),
          new BuiltIn(
              DynamicResources.NAME, 1, (arguments, cluster) -> new DynamicResources(arguments)),
          new BuiltIn("DefaultPreemption", 1, DefaultPreemption::new),
          new BuiltIn(
              "NodeResourcesBalancedAllocation",
              1,
              (arguments, cluster) -> new BalancedAllocation(arguments)),
          plain("ImageLocality", 1, ImageLocality::new),
          plain(
              "DefaultBinder",
              1,
              cluster -> (Bind) (pod, node) -> Optional.of(cluster.bind(pod, node))));

  private static final BuiltIn NUMA =
      new BuiltIn("NodeResourceTopologyMatch", 1, NodeResourceTopologyMatch::new);

  private BuiltIns() {}

  public static List<PluginFactory> factories() {
    return ImmutableList.<PluginFactory>builder().addAll(DEFAULTS).add(NUMA).build();
  }

  /** The plugins of the default profile in their order, with the weights of their scores. */
  public static Map<String, Integer> defaults() {
    return DEFAULTS.stream().collect(ImmutableMap.toImmutableMap(BuiltIn::name, BuiltIn::weight));
  }

  private static BuiltIn plain(
      String name, int weight, Function<ClusterHandle, Plugin> constructor) {
    return new BuiltIn(
        name,
        weight,
        (arguments, cluster) -> {
          arguments.allowKeys();
          return constructor.apply(cluster);
        });
  }
}
