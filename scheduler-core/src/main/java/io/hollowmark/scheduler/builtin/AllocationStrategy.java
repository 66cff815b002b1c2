package io.hollowmark.scheduler.builtin;

import com.google.common.math.LongMath;
import io.hollowmark.kube.placement.Amounts;
import io.hollowmark.kube.yaml.Value;
import io.hollowmark.scheduler.builtin.PluginArguments.Weighted;
import io.hollowmark.scheduler.plugin.Score;
import java.util.Arrays;
import java.util.List;

/**
 * NodeResourcesFit's score: a weighted mean over resources, of a function of how much of each would
 * be requested.
 */
final class AllocationStrategy {
  private static final int HIGHEST_SHAPE_SCORE = 10;

  private enum Type {
    LEAST,
    MOST,
    SHAPED
  }

  private final Type type;
  private final List<Weighted> resources;

  /** For RequestedToCapacityRatio: the score at each whole percentage of use. */
  private final long[] curve;

  AllocationStrategy(Value strategy) {
    strategy.allowKeys("type", "resources", "requestedToCapacityRatio");
    type =
        switch (strategy.get("type").present()
            ? strategy
                .get("type")
                .oneOf("LeastAllocated", "MostAllocated", "RequestedToCapacityRatio")
            : "") {
          case "MostAllocated" -> Type.MOST;
          case "RequestedToCapacityRatio" -> Type.SHAPED;
          default -> Type.LEAST;
        };
    resources = PluginArguments.resources(strategy.get("resources"), 100);
    Value ratio = strategy.get("requestedToCapacityRatio").allowKeys("shape");
    if (type != Type.SHAPED && ratio.present()) {
      throw ratio.error("requestedToCapacityRatio needs the type RequestedToCapacityRatio");
    }
    curve = type == Type.SHAPED ? curve(ratio.get("shape")) : new long[0];
  }

  Score.Scorer scorer(Amounts wanted) {
    Weighted[] counted =
        resources.stream()
            .filter(resource -> matters(resource.name(), wanted))
            .toArray(Weighted[]::new);
    long[] needed =
        Arrays.stream(counted).mapToLong(resource -> wanted.get(resource.name())).toArray();
    return node -> {
      Amounts allocatable = node.allocatable();
      Amounts requested = node.scoringRequested();
      long sum = 0;
      long weights = 0;
      for (int i = 0; i < counted.length; i++) {
        Weighted resource = counted[i];
        long capacity = allocatable.get(resource.name());
        long score =
            capacity == 0
                ? 0
                : score(LongMath.saturatedAdd(requested.get(resource.name()), needed[i]), capacity);
        if (capacity > 0 && (type != Type.SHAPED || score > 0)) {
          sum += score * resource.weight();
          weights += resource.weight();
        }
      }
      return weights == 0
          ? 0
          : type == Type.SHAPED ? Math.round((double) sum / weights) : sum / weights;
    };
  }

  /** A device that the pod does not ask for says nothing about where it should go. */
  static boolean matters(String resource, Amounts wanted) {
    return wanted.get(resource) > 0
        || resource.equals(Amounts.CPU)
        || resource.equals(Amounts.MEMORY)
        || resource.equals("ephemeral-storage");
  }

  /** Rounded down. A whole too large to multiply is scaled down first. */
  static long percent(long part, long whole) {
    return whole < Long.MAX_VALUE / 100 ? part * 100 / whole : (part >> 7) * 100 / (whole >> 7);
  }

  private long score(long requested, long capacity) {
    long used = Math.min(requested, capacity);
    return switch (type) {
      case LEAST -> percent(capacity - used, capacity);
      case MOST -> percent(used, capacity);
      case SHAPED -> curve[(int) percent(used, capacity)];
    };
  }

  /** Joins the points with straight lines, and continues level beyond the first and the last. */
  private static long[] curve(Value shape) {
    if (shape.list().isEmpty()) {
      throw shape.error("RequestedToCapacityRatio needs a shape with at least one point");
    }
    long[] curve = new long[101];
    int from = -1;
    for (Value point : shape.list()) {
      int to =
          PluginArguments.integer(
              point.allowKeys("utilization", "score").get("utilization"), 0, 100, 0);
      long score =
          (long) PluginArguments.integer(point.get("score"), 0, HIGHEST_SHAPE_SCORE, 0)
              * (Score.MAX / HIGHEST_SHAPE_SCORE);
      if (to <= from) {
        throw point.error("the points of a shape must rise in utilization");
      }
      for (int at = from + 1; at < curve.length; at++) {
        curve[at] =
            from < 0 || at >= to
                ? score
                : curve[from] + (score - curve[from]) * (at - from) / (to - from);
      }
      from = to;
    }
    return curve;
  }
}
