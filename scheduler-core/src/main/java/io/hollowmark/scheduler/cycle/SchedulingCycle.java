package io.hollowmark.scheduler.cycle;

import io.hollowmark.scheduler.plugin.NodeView;
import io.hollowmark.scheduler.plugin.PodView;
import io.hollowmark.scheduler.plugin.PostFilter;
import io.hollowmark.scheduler.profile.EnabledPlugin;
import io.hollowmark.scheduler.profile.Profile;
import io.hollowmark.scheduler.state.CachedNode;
import io.hollowmark.scheduler.state.SchedulerCache;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.random.RandomGenerator;

/**
 * Decides where one pod goes. In a large cluster it scores a sample, and each search starts where
 * the last one ended.
 */
public final class SchedulingCycle {
  private static final int FEWEST_NODES = 100;
  private static final int LOWEST_PERCENTAGE = 5;

  private final SchedulerCache cluster;
  private final RandomGenerator random;
  private int nextStart;

  public SchedulingCycle(SchedulerCache cluster, RandomGenerator random) {
    this.cluster = cluster;
    this.random = random;
  }

  /** Throws {@link PluginFailure} if a plugin does. */
  public ScheduleResult decide(Profile profile, PodView pod) {
    if (cluster.nodes().isEmpty()) {
      return new ScheduleResult.Unschedulable("no nodes available to schedule pods", List.of(), "");
    }
    Filtering filtering = new Filtering(cluster, profile, pod);
    List<NodeView> feasible =
        filtering
            .nominatedNode()
            .flatMap(cluster::node)
            .filter(filtering::allows)
            .<List<NodeView>>map(List::of)
            .orElseGet(() -> search(profile, filtering));
    if (feasible.isEmpty()) {
      return postFilter(profile, pod, filtering);
    }
    NodeScores ranking = NodeScores.of(pod, feasible, profile.score());
    return new ScheduleResult.Chosen(ranking.best(random), ranking, filtering.inOrder());
  }

  /**
   * How many feasible nodes are enough. Left open, the share falls from 50% to 5% as the cluster
   * grows.
   */
  static int enough(int nodes, int percentage) {
    int share = percentage > 0 ? percentage : Math.max(LOWEST_PERCENTAGE, 50 - nodes / 125);
    return Math.min(nodes, Math.max(FEWEST_NODES, nodes * share / 100));
  }

  private List<NodeView> search(Profile profile, Filtering filtering) {
    List<CachedNode> nodes = filtering.candidates();
    int wanted =
        profile.score().isEmpty() ? 1 : enough(nodes.size(), profile.percentageOfNodesToScore());
    List<NodeView> feasible = new ArrayList<>(wanted);
    int seen = 0;
    int count = nodes.size();
    int index = count == 0 ? 0 : nextStart % count;
    while (seen < count && feasible.size() < wanted) {
      CachedNode node = nodes.get(index);
      index = index + 1 == count ? 0 : index + 1;
      seen++;
      if (filtering.passes(node)) {
        feasible.add(node);
      }
    }
    nextStart = (nextStart + seen) % cluster.nodes().size();
    return Collections.unmodifiableList(feasible);
  }

  private static ScheduleResult postFilter(Profile profile, PodView pod, Filtering filtering) {
    String nominated = filtering.nominatedNode().orElse("");
    List<String> notes = new ArrayList<>();
    for (EnabledPlugin<PostFilter> plugin : profile.postFilter()) {
      PostFilter.Remedy remedy = plugin.call(postFilter -> postFilter.postFilter(pod, filtering));
      if (remedy instanceof PostFilter.Nominate nominate) {
        return unschedulable(filtering, "", nominate.node());
      }
      if (remedy instanceof PostFilter.Stop stop) {
        return unschedulable(filtering, stop.message(), nominated);
      }
      PostFilter.NoRemedy none = (PostFilter.NoRemedy) remedy;
      if (!none.message().isEmpty()) {
        notes.add(none.message());
      }
      if (none.dropNomination()) {
        nominated = "";
      }
    }
    return unschedulable(filtering, String.join(", ", notes), nominated);
  }

  private static ScheduleResult unschedulable(Filtering filtering, String note, String nominated) {
    return new ScheduleResult.Unschedulable(
        filtering.message() + (note.isEmpty() ? "" : " " + note), filtering.rejectors(), nominated);
  }
}
