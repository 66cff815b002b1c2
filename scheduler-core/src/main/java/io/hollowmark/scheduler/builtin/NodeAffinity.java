package io.hollowmark.scheduler.builtin;

import com.fasterxml.jackson.databind.node.TextNode;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.NodeSelector;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.k8s.core.v1.PreferredSchedulingTerm;
import io.hollowmark.kube.placement.NodeMatching;
import io.hollowmark.kube.select.Requirement;
import io.hollowmark.kube.yaml.Value;
import io.hollowmark.scheduler.plugin.Change;
import io.hollowmark.scheduler.plugin.Filter;
import io.hollowmark.scheduler.plugin.NodeView;
import io.hollowmark.scheduler.plugin.PodView;
import io.hollowmark.scheduler.plugin.PreFilter;
import io.hollowmark.scheduler.plugin.Score;
import io.hollowmark.scheduler.plugin.Verdict;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Keeps pods to the nodes that they select, and draws them to those they prefer. A daemon pod is
 * checked against its one node only.
 */
final class NodeAffinity implements PreFilter, Filter, Score {
  private static final Verdict CONFLICT = Verdict.unresolvable("pod affinity terms conflict");
  private static final Verdict NOT_SELECTED =
      Verdict.unresolvable("node(s) didn't match Pod's node affinity/selector");
  private static final Verdict NOT_IN_PROFILE =
      Verdict.unresolvable("node(s) didn't match scheduler-enforced node affinity");

  private final Optional<NodeSelector> enforced;
  private final List<PreferredSchedulingTerm> preferredByProfile;

  NodeAffinity(Value arguments) {
    PluginArguments.allow(arguments, "NodeAffinity", "addedAffinity");
    Value stated = arguments.get("addedAffinity");
    var added = io.hollowmark.k8s.core.v1.NodeAffinity.newBuilder();
    stated.optional().ifPresent(value -> added.mergeFrom(value.message(added.clone())));
    enforced =
        Optional.of(added.getRequiredDuringSchedulingIgnoredDuringExecution())
            .filter(unused -> added.hasRequiredDuringSchedulingIgnoredDuringExecution());
    preferredByProfile = added.getPreferredDuringSchedulingIgnoredDuringExecutionList();
    Stream.concat(
            added
                .getRequiredDuringSchedulingIgnoredDuringExecution()
                .getNodeSelectorTermsList()
                .stream(),
            preferredByProfile.stream().map(PreferredSchedulingTerm::getPreference))
        .flatMap(
            term ->
                Stream.concat(
                    term.getMatchExpressionsList().stream(), term.getMatchFieldsList().stream()))
        .forEach(
            requirement ->
                stated
                    .withScalar(TextNode.valueOf(requirement.getOperator()))
                    .parse(Requirement.Operator::named));
  }

  @Override
  public Verdict preFilter(PodView pod) {
    return candidates(pod).filter(Set::isEmpty).isPresent() ? CONFLICT : Verdict.PASS;
  }

  @Override
  public Optional<Set<String>> candidates(PodView pod) {
    return NodeMatching.namedNodes(pod.spec());
  }

  @Override
  public Optional<Check> checkFor(PodView pod) {
    PodSpec spec = pod.spec();
    return enforced.isEmpty() && !selective(spec)
        ? Optional.empty()
        : Optional.of(node -> verdict(spec, node.node()));
  }

  @Override
  public Optional<Scorer> preScore(PodView pod, List<NodeView> feasible) {
    List<PreferredSchedulingTerm> terms = new ArrayList<>(preferredByProfile);
    terms.addAll(
        pod.spec()
            .getAffinity()
            .getNodeAffinity()
            .getPreferredDuringSchedulingIgnoredDuringExecutionList());
    return terms.isEmpty()
        ? Optional.empty()
        : Optional.of(Normalizing.moreIsBetter(node -> liking(terms, node.node())));
  }

  @Override
  public Optional<Predicate<PodView>> helpedBy(Change change) {
    return QueueingHints.newlyAllowed(change, (pod, node) -> verdict(pod, node).passed());
  }

  /** Whether the pod rules out any node. */
  static boolean selective(PodSpec pod) {
    return pod.getNodeSelectorCount() > 0
        || pod.getAffinity().getNodeAffinity().hasRequiredDuringSchedulingIgnoredDuringExecution();
  }

  private Verdict verdict(PodSpec pod, Node node) {
    if (enforced.isPresent() && !NodeMatching.matches(enforced.get(), node)) {
      return NOT_IN_PROFILE;
    }
    return NodeMatching.matches(pod, node) ? Verdict.PASS : NOT_SELECTED;
  }

  private static long liking(List<PreferredSchedulingTerm> terms, Node node) {
    long sum = 0;
    for (PreferredSchedulingTerm term : terms) {
      sum += NodeMatching.matches(term.getPreference(), node) ? term.getWeight() : 0;
    }
    return sum;
  }
}
