package io.hollowmark.scheduler.builtin;

import com.google.common.collect.Iterables;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.yaml.Value;
import io.hollowmark.scheduler.plugin.Change;
import io.hollowmark.scheduler.plugin.ClusterHandle;
import io.hollowmark.scheduler.plugin.NodeView;
import io.hollowmark.scheduler.plugin.Observer;
import io.hollowmark.scheduler.plugin.PodView;
import io.hollowmark.scheduler.plugin.PostFilter;
import io.hollowmark.scheduler.plugin.Verdict;
import io.hollowmark.scheduler.plugin.Watched;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Makes room for a pod by evicting pods of lower priority, on the node where that does the least
 * harm.
 */
final class DefaultPreemption implements PostFilter, Observer {
  private static final String PREFIX = "preemption: ";
  private static final Duration AFTER_FAILED_EVICTION = Duration.ofSeconds(1);

  private final ClusterHandle cluster;
  private final Watched<DisruptionBudget> budgets;
  private final int candidatePercentage;
  private final int fewestCandidates;

  /** Victims whose eviction the watch does not show yet. */
  private final Set<String> doomed = new LinkedHashSet<>();

  DefaultPreemption(Value arguments, ClusterHandle cluster) {
    PluginArguments.allow(
        arguments, "DefaultPreemption", "minCandidateNodesPercentage", "minCandidateNodesAbsolute");
    candidatePercentage =
        PluginArguments.integer(arguments.get("minCandidateNodesPercentage"), 0, 100, 10);
    fewestCandidates =
        PluginArguments.integer(
            arguments.get("minCandidateNodesAbsolute"), 0, Integer.MAX_VALUE, 100);
    if (candidatePercentage == 0 && fewestCandidates == 0) {
      throw arguments.error(
          "minCandidateNodesPercentage and minCandidateNodesAbsolute cannot both be 0");
    }
    this.cluster = cluster;
    budgets = cluster.watch(Kinds.POD_DISRUPTION_BUDGET, DisruptionBudget::of);
  }

  @Override
  public Remedy postFilter(PodView pod, Rejections rejections) {
    if (pod.spec().getPreemptionPolicy().equals("Never")) {
      return new NoRemedy(PREFIX + "not eligible due to preemptionPolicy=Never.", false);
    }
    List<NodeView> nodes = rejections.resolvable();
    if (rejections
        .nominatedNode()
        .filter(
            name ->
                nodes.stream()
                    .anyMatch(node -> node.name().equals(name) && beingCleared(node, pod)))
        .isPresent()) {
      return new NoRemedy(
          PREFIX + "not eligible due to a terminating pod on the nominated node.", false);
    }
    Map<String, Integer> obstacles = new LinkedHashMap<>();
    Optional<Victims> chosen =
        candidates(pod, nodes, rejections, obstacles).stream().min(Victims.BY_HARM);
    if (chosen.isPresent()) {
      chosen.get().pods().forEach(victim -> evict(victim.pod(), pod, chosen.get().node().name()));
      return new Nominate(chosen.get().node().name());
    }
    if (nodes.size() < cluster.nodes().size()) {
      obstacles.put(
          "Preemption is not helpful for scheduling", cluster.nodes().size() - nodes.size());
    }
    return new NoRemedy(PREFIX + rejections.describe(obstacles), true);
  }

  @Override
  public void observe(Change change) {
    if (change instanceof Change.PodRemoved removed) {
      doomed.remove(removed.pod().uid());
    }
  }

  /**
   * Looks from a random node on, until it has enough candidates and one of them breaks no budget.
   */
  private List<Victims> candidates(
      PodView pod, List<NodeView> nodes, Rejections rejections, Map<String, Integer> obstacles) {
    int enough = Math.max(fewestCandidates, nodes.size() * candidatePercentage / 100);
    int start = nodes.isEmpty() ? 0 : cluster.random().nextInt(nodes.size());
    boolean anyLower =
        Iterables.any(cluster.cohorts(), cohort -> cohort.sample().priority() < pod.priority());
    List<Victims> found = new ArrayList<>();
    boolean withinBudgets = false;
    for (int i = 0; i < nodes.size() && !(withinBudgets && found.size() >= enough); i++) {
      NodeView node = nodes.get((start + i) % nodes.size());
      List<PodView> lower =
          anyLower
              ? node.pods().stream().filter(other -> other.priority() < pod.priority()).toList()
              : List.of();
      if (lower.isEmpty()) {
        obstacles.merge("No preemption victims found for incoming pod", 1, Integer::sum);
        continue;
      }
      NodeView emptied = node.without(lower);
      Verdict verdict = rejections.recheck(emptied);
      verdict.reasons().forEach(reason -> obstacles.merge(reason, 1, Integer::sum));
      Victims victims =
          verdict.passed()
              ? Victims.fewest(
                  emptied,
                  supposed -> rejections.recheck(supposed).passed(),
                  budgets,
                  cluster.now())
              : null;
      if (victims != null && !victims.pods().isEmpty()) {
        found.add(victims);
        withinBudgets |= victims.overBudget() == 0;
      }
    }
    return found;
  }

  private boolean beingCleared(NodeView node, PodView pod) {
    return node.pods().stream()
        .anyMatch(
            other ->
                other.priority() < pod.priority()
                    && (doomed.contains(other.uid()) || (other.terminating() && preempted(other))));
  }

  private static boolean preempted(PodView pod) {
    return Pods.condition(pod.pod(), "DisruptionTarget")
        .filter(
            condition ->
                condition.getStatus().equals("True")
                    && condition.getReason().equals("PreemptionByScheduler"))
        .isPresent();
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Its one failure is handled here.
  private void evict(PodView victim, PodView pod, String node) {
    doomed.add(victim.uid());
    cluster
        .preempt(victim, pod, node)
        .exceptionally(
            failure -> {
              doomed.remove(victim.uid());
              cluster.after(AFTER_FAILED_EVICTION, () -> cluster.retry(pod));
              return null;
            });
  }
}
