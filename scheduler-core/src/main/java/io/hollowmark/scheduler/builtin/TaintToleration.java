package io.hollowmark.scheduler.builtin;

import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.NodeSpec;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.k8s.core.v1.Toleration;
import io.hollowmark.kube.placement.Taints;
import io.hollowmark.scheduler.plugin.Change;
import io.hollowmark.scheduler.plugin.Filter;
import io.hollowmark.scheduler.plugin.NodeView;
import io.hollowmark.scheduler.plugin.PodView;
import io.hollowmark.scheduler.plugin.Score;
import io.hollowmark.scheduler.plugin.Verdict;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * Keeps pods off nodes whose taints they do not tolerate, and away from those that would rather not
 * have them.
 */
final class TaintToleration implements Filter, Score {
  private static final Verdict TAINTED = Verdict.unresolvable("node(s) had untolerated taint(s)");

  @Override
  public Optional<Check> checkFor(PodView pod) {
    PodSpec spec = pod.spec();
    return Optional.of(
        node ->
            node.spec().getTaintsCount() == 0 || tolerates(spec, node.node())
                ? Verdict.PASS
                : TAINTED);
  }

  @Override
  public Optional<Scorer> preScore(PodView pod, List<NodeView> feasible) {
    List<Toleration> tolerations = pod.spec().getTolerationsList();
    return Optional.of(Normalizing.lessIsBetter(node -> objections(node.spec(), tolerations)));
  }

  @Override
  public Optional<Predicate<PodView>> helpedBy(Change change) {
    return QueueingHints.newlyAllowed(change, TaintToleration::tolerates);
  }

  private static boolean tolerates(PodSpec pod, Node node) {
    return Taints.barring(node, pod.getTolerationsList()).isEmpty();
  }

  private static int objections(NodeSpec node, List<Toleration> tolerations) {
    int count = 0;
    for (int i = 0; i < node.getTaintsCount(); i++) {
      if (node.getTaints(i).getEffect().equals("PreferNoSchedule")
          && !Taints.tolerated(tolerations, node.getTaints(i))) {
        count++;
      }
    }
    return count;
  }
}
