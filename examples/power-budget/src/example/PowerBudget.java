package example;

import io.hollowmark.scheduler.plugin.Change;
import io.hollowmark.scheduler.plugin.ClusterHandle;
import io.hollowmark.scheduler.plugin.Cohort;
import io.hollowmark.scheduler.plugin.Filter;
import io.hollowmark.scheduler.plugin.NodeView;
import io.hollowmark.scheduler.plugin.PodView;
import io.hollowmark.scheduler.plugin.PreFilter;
import io.hollowmark.scheduler.plugin.Score;
import io.hollowmark.scheduler.plugin.Verdict;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * Keeps the power that pods declare within each rack's budget, and prefers the rack with the most
 * to spare. A pod declares it with the label {@code example.com/watts}; a node names its rack with
 * {@code example.com/rack}, or is a rack of its own.
 */
final class PowerBudget implements PreFilter, Filter, Score {
  private static final String WATTS = "example.com/watts";
  private static final String RACK = "example.com/rack";
  private static final Verdict OVER_BUDGET =
      Verdict.unschedulable("node(s) were in a rack without enough power");

  private final ClusterHandle cluster;
  private final long budget;

  PowerBudget(ClusterHandle cluster, long budget) {
    this.cluster = cluster;
    this.budget = budget;
  }

  @Override
  public Verdict preFilter(PodView pod) {
    return pod.labels().containsKey(WATTS) && watts(pod) == 0
        ? Verdict.unresolvable("the label " + WATTS + " must be a whole number above 0")
        : Verdict.PASS;
  }

  @Override
  public Optional<Check> checkFor(PodView pod) {
    long wanted = watts(pod);
    if (wanted == 0) {
      return Optional.empty();
    }
    Map<String, Long> drawn = drawnByRack();
    return Optional.of(
        node -> {
          // Preemption asks about nodes with other pods than they have now.
          long supposed = watts(node.added()) - watts(node.removed());
          return drawn.getOrDefault(rack(node), 0L) + supposed + wanted <= budget
              ? Verdict.PASS
              : OVER_BUDGET;
        });
  }

  @Override
  public Optional<Scorer> preScore(PodView pod, List<NodeView> feasible) {
    if (watts(pod) == 0) {
      return Optional.empty();
    }
    Map<String, Long> drawn = drawnByRack();
    return Optional.of(
        node -> MAX * Math.max(0, budget - drawn.getOrDefault(rack(node), 0L)) / budget);
  }

  @Override
  public Optional<Predicate<PodView>> helpedBy(Change change) {
    boolean helps =
        change instanceof Change.NodeChanged
            || change instanceof Change.NodeRemoved
            || (change instanceof Change.PodRemoved removed && watts(removed.pod()) > 0);
    return helps ? Optional.of(pod -> true) : Optional.empty();
  }

  /** Replicas form one cohort, so the label is read once for each workload and not for each pod. */
  private Map<String, Long> drawnByRack() {
    Map<String, Long> drawn = new HashMap<>();
    for (Cohort cohort : cluster.cohorts()) {
      long each = watts(cohort.sample());
      if (each > 0) {
        cohort.forEachNode((node, pods) -> drawn.merge(rack(node), each * pods, Long::sum));
      }
    }
    return drawn;
  }

  private static String rack(NodeView node) {
    return node.labels().getOrDefault(RACK, "node/" + node.name());
  }

  private static long watts(List<PodView> pods) {
    return pods.stream().mapToLong(PowerBudget::watts).sum();
  }

  /** A placed pod with a faulty label counts for nothing, so that it cannot hold up others. */
  private static long watts(PodView pod) {
    String stated = pod.labels().get(WATTS);
    return stated != null && stated.matches("\\d{1,9}") ? Long.parseLong(stated) : 0;
  }
}
