package io.hollowmark.scheduler.builtin;

import com.google.common.collect.LinkedHashMultiset;
import com.google.common.collect.Multiset;
import io.hollowmark.k8s.core.v1.TopologySpreadConstraint;
import io.hollowmark.kube.yaml.Value;
import io.hollowmark.scheduler.plugin.Change;
import io.hollowmark.scheduler.plugin.ClusterHandle;
import io.hollowmark.scheduler.plugin.Filter;
import io.hollowmark.scheduler.plugin.NodeView;
import io.hollowmark.scheduler.plugin.PodView;
import io.hollowmark.scheduler.plugin.Score;
import io.hollowmark.scheduler.plugin.Verdict;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** Spreads groups of pods evenly over zones, nodes or any other domains. */
final class PodTopologySpread implements Filter, Score {
  static final String HARD = "DoNotSchedule";
  static final String SOFT = "ScheduleAnyway";
  private static final String REASON = "node(s) didn't match pod topology spread constraints";
  private static final Verdict SKEWED = Verdict.unschedulable(REASON);
  private static final Verdict UNLABELLED =
      Verdict.unresolvable(REASON + " (missing required label)");

  private final ClusterHandle cluster;
  private final SpreadDefaults defaults;

  PodTopologySpread(Value arguments, ClusterHandle cluster) {
    PluginArguments.allow(arguments, "PodTopologySpread", "defaultingType", "defaultConstraints");
    this.cluster = cluster;
    defaults = new SpreadDefaults(arguments, cluster);
  }

  @Override
  public Optional<Check> checkFor(PodView pod) {
    List<SpreadConstraint> rules = rules(pod, HARD);
    List<Skew> skews =
        rules.stream()
            .map(
                rule ->
                    new Skew(
                        rule,
                        node -> SpreadConstraint.hasAllKeys(node, rules) && rule.includes(node),
                        cluster))
            .toList();
    return skews.isEmpty() ? Optional.empty() : Optional.of(node -> firstRejection(skews, node));
  }

  @Override
  public Optional<Scorer> preScore(PodView pod, List<NodeView> feasible) {
    List<SpreadConstraint> rules = rules(pod, SOFT);
    boolean needsAllKeys = pod.spec().getTopologySpreadConstraintsCount() > 0 || !defaults.system();
    return rules.isEmpty()
        ? Optional.empty()
        : Optional.of(new SpreadScorer(rules, needsAllKeys, feasible, cluster));
  }

  @Override
  public Optional<Predicate<PodView>> helpedBy(Change change) {
    PodView moved =
        change instanceof Change.PodPlaced placed
            ? placed.pod()
            : change instanceof Change.PodRemoved removed ? removed.pod() : null;
    if (moved != null) {
      return Optional.of(
          pod ->
              pod.namespace().equals(moved.namespace())
                  && rules(pod, HARD).stream().anyMatch(rule -> rule.counts(moved)));
    }
    boolean tainted =
        change instanceof Change.NodeChanged changed
            && changed
                .before()
                .filter(before -> before.getSpec().equals(changed.node().node().getSpec()))
                .isEmpty();
    return tainted || QueueingHints.topologyChanged(change)
        ? QueueingHints.EVERYBODY
        : QueueingHints.NOBODY;
  }

  private List<SpreadConstraint> rules(PodView pod, String whenUnsatisfiable) {
    List<TopologySpreadConstraint> own = pod.spec().getTopologySpreadConstraintsList();
    return own.isEmpty()
        ? defaults.rulesFor(pod, whenUnsatisfiable)
        : own.stream()
            .filter(each -> each.getWhenUnsatisfiable().equals(whenUnsatisfiable))
            .map(each -> SpreadConstraint.of(pod, each))
            .toList();
  }

  private static Verdict firstRejection(List<Skew> skews, NodeView node) {
    for (Skew skew : skews) {
      Verdict verdict = skew.check(node);
      if (!verdict.passed()) {
        return verdict;
      }
    }
    return Verdict.PASS;
  }

  /**
   * One hard rule's pods by domain. It keeps the two lowest counts, since a supposed node may raise
   * the lowest.
   */
  private static final class Skew {
    private final SpreadConstraint rule;
    private final Predicate<NodeView> included;
    private final Predicate<PodView> counted;
    private final Multiset<String> pods = LinkedHashMultiset.create();
    private final int self;
    private long lowest = Integer.MAX_VALUE;
    private long secondLowest = Integer.MAX_VALUE;

    Skew(SpreadConstraint rule, Predicate<NodeView> included, ClusterHandle cluster) {
      this.rule = rule;
      this.included = included;
      counted = rule::counts;
      self = rule.selectsOwner() ? 1 : 0;
      rule.forEachHolder(
          cluster,
          (node, count) -> {
            if (included.test(node)) {
              pods.add(node.labels().getOrDefault(rule.key(), ""), count);
            }
          });
      Set<String> domains = new LinkedHashSet<>();
      for (NodeView node : cluster.nodes()) {
        String domain = node.label(rule.key());
        if (domain != null && !domains.contains(domain) && included.test(node)) {
          domains.add(domain);
          note(pods.count(domain));
          if (secondLowest == 0) {
            break;
          } // No other domain can lower them.
        }
      }
      if (domains.size() < rule.minDomains()) {
        lowest = 0;
        secondLowest = 0;
      }
    }

    Verdict check(NodeView node) {
      String domain = node.label(rule.key());
      if (domain == null) {
        return UNLABELLED;
      }
      long here = pods.count(domain);
      long floor = lowest;
      int surplus = DryRunCounts.surplus(node, counted);
      if (surplus != 0 && included.test(node)) {
        floor = Math.min(here + surplus, here == lowest ? secondLowest : lowest);
        here += surplus;
      }
      return here + self - floor > rule.maxSkew() ? SKEWED : Verdict.PASS;
    }

    private void note(int count) {
      secondLowest = Math.min(secondLowest, Math.max(lowest, count));
      lowest = Math.min(lowest, count);
    }
  }
}
