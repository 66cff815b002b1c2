package io.hollowmark.scheduler.builtin;

import com.google.common.math.LongMath;
import io.hollowmark.kube.placement.Amounts;
import io.hollowmark.kube.yaml.Value;
import io.hollowmark.scheduler.plugin.NodeView;
import io.hollowmark.scheduler.plugin.PodView;
import io.hollowmark.scheduler.plugin.Score;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/** Prefers the node whose resources would be used most evenly. */
final class BalancedAllocation implements Score {
  private final List<String> resources;

  BalancedAllocation(Value arguments) {
    PluginArguments.allow(arguments, "NodeResourcesBalancedAllocation", "resources");
    resources =
        PluginArguments.resources(arguments.get("resources"), 1).stream()
            .map(PluginArguments.Weighted::name)
            .toList();
  }

  @Override
  public Optional<Scorer> preScore(PodView pod, List<NodeView> feasible) {
    Amounts wanted = pod.requests();
    if (resources.stream().allMatch(name -> wanted.get(name) == 0)) {
      return Optional.empty();
    }
    String[] counted =
        resources.stream()
            .filter(name -> AllocationStrategy.matters(name, wanted))
            .toArray(String[]::new);
    double[] shares = new double[counted.length];
    long[] needed = Arrays.stream(counted).mapToLong(wanted::get).toArray();
    return Optional.of(
        node -> {
          Amounts allocatable = node.allocatable();
          Amounts requested = node.requested();
          int count = 0;
          for (int i = 0; i < counted.length; i++) {
            long capacity = allocatable.get(counted[i]);
            if (capacity > 0) {
              shares[count++] =
                  Math.min(
                      1,
                      (double) LongMath.saturatedAdd(requested.get(counted[i]), needed[i])
                          / capacity);
            }
          }
          return (long) ((1 - deviation(shares, count)) * MAX);
        });
  }

  private static double deviation(double[] shares, int count) {
    if (count <= 2) {
      return count < 2 ? 0 : Math.abs(shares[0] - shares[1]) / 2;
    }
    double sum = 0;
    double squares = 0;
    for (int i = 0; i < count; i++) {
      sum += shares[i];
    }
    for (int i = 0; i < count; i++) {
      squares += (shares[i] - sum / count) * (shares[i] - sum / count);
    }
    return Math.sqrt(squares / count);
  }
}
