package io.hollowmark.scheduler.builtin;

import com.google.common.collect.ImmutableSet;
import io.hollowmark.kube.placement.Amounts;
import io.hollowmark.kube.placement.NodeFit;
import io.hollowmark.kube.yaml.Value;
import io.hollowmark.scheduler.plugin.Change;
import io.hollowmark.scheduler.plugin.Filter;
import io.hollowmark.scheduler.plugin.NodeView;
import io.hollowmark.scheduler.plugin.PodView;
import io.hollowmark.scheduler.plugin.Score;
import io.hollowmark.scheduler.plugin.Verdict;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** Keeps requests within what a node can allocate, and ranks nodes by how full they would be. */
final class NodeResourcesFit implements Filter, Score {
  private final Set<String> ignored;
  private final Set<String> ignoredGroups;
  private final AllocationStrategy strategy;

  NodeResourcesFit(Value arguments) {
    PluginArguments.allow(
        arguments,
        "NodeResourcesFit",
        "ignoredResources",
        "ignoredResourceGroups",
        "scoringStrategy");
    ignored = ImmutableSet.copyOf(arguments.get("ignoredResources").texts());
    ignoredGroups = ImmutableSet.copyOf(arguments.get("ignoredResourceGroups").texts());
    if (ignoredGroups.stream().anyMatch(group -> group.contains("/"))) {
      throw arguments
          .get("ignoredResourceGroups")
          .error("a resource group is the part of a name before its \"/\"");
    }
    strategy = new AllocationStrategy(arguments.get("scoringStrategy"));
  }

  @Override
  public Optional<Check> checkFor(PodView pod) {
    return Optional.of(new FitCheck(pod));
  }

  @Override
  public Optional<Scorer> preScore(PodView pod, List<NodeView> feasible) {
    return Optional.of(strategy.scorer(pod.scoringRequests()));
  }

  @Override
  public Optional<Predicate<PodView>> helpedBy(Change change) {
    if (change instanceof Change.PodRemoved removed) {
      return Optional.of(pod -> mayFit(pod, removed.node()));
    }
    if (change instanceof Change.NodeChanged changed
        && changed
            .before()
            .filter(
                before ->
                    before
                        .getStatus()
                        .getAllocatableMap()
                        .equals(changed.node().node().getStatus().getAllocatableMap()))
            .isEmpty()) {
      return Optional.of(pod -> mayFit(pod, changed.node()));
    }
    return QueueingHints.NOBODY;
  }

  /** Now, or after a preemption. */
  private boolean mayFit(PodView pod, NodeView node) {
    Verdict verdict = new FitCheck(pod).check(node);
    return verdict.passed()
        || (verdict.code() == Verdict.Code.UNSCHEDULABLE
            && node.pods().stream().anyMatch(other -> other.priority() < pod.priority()));
  }

  private boolean counts(String resource) {
    int slash = resource.indexOf('/');
    return slash < 0
        || !(ignored.contains(resource) || ignoredGroups.contains(resource.substring(0, slash)));
  }

  /** One pod's needs. Nodes that lack the same things share a verdict. */
  private final class FitCheck implements Check {
    private final Amounts wanted;
    private final NodeFit fit;
    private final Map<List<String>, Verdict> crowded = new LinkedHashMap<>();

    FitCheck(PodView pod) {
      wanted = pod.requests();
      fit = new NodeFit(wanted, NodeResourcesFit.this::counts);
    }

    @Override
    public Verdict check(NodeView node) {
      return fit.hasRoom(node.allocatable(), node.requested(), node.podCount())
          ? Verdict.PASS
          : shortfall(node);
    }

    private Verdict shortfall(NodeView node) {
      Amounts allocatable = node.allocatable();
      List<String> lacking = fit.insufficient(allocatable, node.requested(), node.podCount());
      boolean tooSmall = false;
      for (String name : lacking) {
        tooSmall |= wanted.get(name) > allocatable.get(name);
      }
      Verdict verdict =
          crowded.computeIfAbsent(
              lacking,
              names ->
                  new Verdict(
                      Verdict.Code.UNSCHEDULABLE,
                      names.stream()
                          .map(
                              name ->
                                  name.equals(Amounts.PODS)
                                      ? "Too many pods"
                                      : "Insufficient " + name)
                          .toList()));
      return tooSmall ? new Verdict(Verdict.Code.UNRESOLVABLE, verdict.reasons()) : verdict;
    }
  }
}
