package io.hollowmark.scheduler.builtin;

import com.google.common.base.Strings;
import com.google.common.base.Suppliers;
import com.google.common.collect.LinkedHashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.primitives.Longs;
import io.hollowmark.kube.object.WellKnownLabels;
import io.hollowmark.kube.select.Selector;
import io.hollowmark.scheduler.plugin.ClusterHandle;
import io.hollowmark.scheduler.plugin.Cohort;
import io.hollowmark.scheduler.plugin.NodeView;
import io.hollowmark.scheduler.plugin.Score;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Scores nodes by how few of a pod's siblings their domains hold. A pod weighs more where there are
 * many domains to choose from.
 */
final class SpreadScorer implements Score.Scorer {
  private static final long UNRANKED = -1;

  /** Under the hostname label each node is a domain, whatever the label's value. */
  private record Tally(
      SpreadConstraint rule, boolean perNode, Multiset<Object> pods, Supplier<Double> weight) {}

  private final List<SpreadConstraint> rules;
  private final boolean needsAllKeys;
  private final List<Tally> tallies = new ArrayList<>();

  /**
   * @param needsAllKeys whether a node that lacks one of the labels is left out, and scores 0
   */
  SpreadScorer(
      List<SpreadConstraint> rules,
      boolean needsAllKeys,
      List<NodeView> feasible,
      ClusterHandle cluster) {
    this.rules = rules;
    this.needsAllKeys = needsAllKeys;
    List<NodeView> ranked =
        needsAllKeys ? feasible.stream().filter(this::ranked).toList() : feasible;
    // The default rules share one selector.
    Map<@Nullable Selector, List<Cohort>> siblings = new LinkedHashMap<>(2);
    for (SpreadConstraint rule : rules) {
      boolean perNode = rule.key().equals(WellKnownLabels.HOSTNAME);
      Multiset<Object> pods = LinkedHashMultiset.create();
      for (Cohort cohort :
          siblings.computeIfAbsent(rule.selector(), same -> rule.counted(cluster))) {
        cohort.forEachNode(
            (node, count) -> {
              if (perNode) {
                pods.add(node, count);
              } else if (ranked(node) && rule.includes(node)) {
                pods.add(Strings.nullToEmpty(node.label(rule.key())), count);
              }
            });
      }
      tallies.add(
          new Tally(
              rule,
              perNode,
              pods,
              Suppliers.memoize(
                  () -> Math.log((perNode ? ranked.size() : domains(ranked, rule.key())) + 2))));
    }
  }

  @Override
  public long score(NodeView node) {
    if (!ranked(node)) {
      return UNRANKED;
    }
    double crowding = 0;
    for (int i = 0; i < tallies.size(); i++) {
      Tally tally = tallies.get(i);
      String domain = node.label(tally.rule().key());
      if (domain != null) {
        int pods = tally.pods().count(tally.perNode() ? node : domain);
        crowding += (pods == 0 ? 0 : pods * tally.weight().get()) + (tally.rule().maxSkew() - 1);
      }
    }
    return Math.round(crowding);
  }

  @Override
  public void normalize(long[] scores) {
    long highest = Longs.max(scores);
    long lowest = highest;
    for (long score : scores) {
      lowest = score == UNRANKED ? lowest : Math.min(lowest, score);
    }
    for (int i = 0; i < scores.length; i++) {
      scores[i] =
          scores[i] == UNRANKED
              ? 0
              : highest == 0 ? Score.MAX : Score.MAX * (highest + lowest - scores[i]) / highest;
    }
  }

  private boolean ranked(NodeView node) {
    return !needsAllKeys || SpreadConstraint.hasAllKeys(node, rules);
  }

  private static int domains(List<NodeView> nodes, String key) {
    Set<String> values = new LinkedHashSet<>();
    nodes.forEach(node -> values.add(Strings.nullToEmpty(node.label(key))));
    return values.size();
  }
}
