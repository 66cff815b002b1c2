package io.hollowmark.scheduler.cycle;

import io.hollowmark.scheduler.plugin.NodeView;
import io.hollowmark.scheduler.plugin.PodView;
import io.hollowmark.scheduler.plugin.Score;
import io.hollowmark.scheduler.profile.EnabledPlugin;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.random.RandomGenerator;

/**
 * The feasible nodes and their scores.
 *
 * @param scores by plugin, weighted, in the order of the nodes; none when there is only one node
 */
public record NodeScores(List<NodeView> nodes, Map<String, long[]> scores) {
  static NodeScores of(PodView pod, List<NodeView> nodes, List<EnabledPlugin<Score>> plugins) {
    Map<String, long[]> scores = new LinkedHashMap<>();
    if (nodes.size() > 1) {
      NodeView[] all = nodes.toArray(NodeView[]::new);
      for (EnabledPlugin<Score> plugin : plugins) {
        plugin
            .call(
                score ->
                    score
                        .preScore(pod, nodes)
                        .map(scorer -> weighted(scorer, all, plugin.weight())))
            .ifPresent(each -> scores.put(plugin.name(), each));
      }
    }
    return new NodeScores(nodes, scores);
  }

  public long[] totals() {
    long[] totals = new long[nodes.size()];
    for (long[] each : scores.values()) {
      for (int i = 0; i < totals.length; i++) {
        totals[i] += each[i];
      }
    }
    return totals;
  }

  /** One of the nodes with the highest total, each as likely as another. */
  NodeView best(RandomGenerator random) {
    long[] totals = totals();
    int[] leaders = new int[totals.length];
    int count = 0;
    for (int i = 0; i < totals.length; i++) {
      if (count > 0 && totals[i] > totals[leaders[0]]) {
        count = 0;
      }
      if (count == 0 || totals[i] == totals[leaders[0]]) {
        leaders[count++] = i;
      }
    }
    return nodes.get(leaders[random.nextInt(count)]);
  }

  private static long[] weighted(Score.Scorer scorer, NodeView[] nodes, int weight) {
    long[] scores = new long[nodes.length];
    for (int i = 0; i < scores.length; i++) {
      scores[i] = scorer.score(nodes[i]);
    }
    scorer.normalize(scores);
    for (int i = 0; i < scores.length; i++) {
      if (scores[i] < 0 || scores[i] > Score.MAX) {
        throw new IllegalStateException(
            "the score " + scores[i] + " is not between 0 and " + Score.MAX);
      }
      scores[i] *= weight;
    }
    return scores;
  }
}
