package io.hollowmark.scheduler.builtin;

import com.google.common.collect.Iterables;
import com.google.common.collect.MapMaker;
import com.google.common.primitives.Longs;
import io.hollowmark.k8s.core.v1.Affinity;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.yaml.Value;
import io.hollowmark.scheduler.builtin.AffinityTerms.Term;
import io.hollowmark.scheduler.plugin.Change;
import io.hollowmark.scheduler.plugin.ClusterHandle;
import io.hollowmark.scheduler.plugin.Cohort;
import io.hollowmark.scheduler.plugin.Filter;
import io.hollowmark.scheduler.plugin.NodeView;
import io.hollowmark.scheduler.plugin.PodView;
import io.hollowmark.scheduler.plugin.Score;
import io.hollowmark.scheduler.plugin.Verdict;
import io.hollowmark.scheduler.plugin.Watched;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;

/**
 * Places pods near to, or away from, other pods: by their own terms, and by the terms of those
 * already placed.
 */
final class InterPodAffinity implements Filter, Score {
  private static final Verdict NO_COMPANION =
      Verdict.unresolvable("node(s) didn't match pod affinity rules");
  private static final Verdict AVOIDS =
      Verdict.unschedulable("node(s) didn't match pod anti-affinity rules");
  private static final Verdict IS_AVOIDED =
      Verdict.unschedulable("node(s) didn't satisfy existing pods anti-affinity rules");

  private final ClusterHandle cluster;
  private final Watched<Map<String, String>> namespaces;
  private final int hardWeight;
  private final boolean ignorePreferencesOfOthers;
  private final Map<Affinity, AffinityTerms> parsed = new MapMaker().weakKeys().makeMap();

  InterPodAffinity(Value arguments, ClusterHandle cluster) {
    PluginArguments.allow(
        arguments,
        "InterPodAffinity",
        "hardPodAffinityWeight",
        "ignorePreferredTermsOfExistingPods");
    hardWeight = PluginArguments.integer(arguments.get("hardPodAffinityWeight"), 0, 100, 1);
    ignorePreferencesOfOthers = arguments.get("ignorePreferredTermsOfExistingPods").bool(false);
    this.cluster = cluster;
    namespaces =
        cluster.watch(Kinds.NAMESPACE, namespace -> namespace.getMetadata().getLabelsMap());
  }

  @Override
  public Optional<Check> checkFor(PodView pod) {
    return Optional.of(new Neighbours(pod));
  }

  @Override
  public Optional<Scorer> preScore(PodView pod, List<NodeView> feasible) {
    List<Term> preferred = terms(pod).preferred();
    if (ignorePreferencesOfOthers && preferred.isEmpty()) {
      return Optional.empty();
    }
    DomainCounts pull = new DomainCounts();
    preferred.forEach(term -> addMatches(pull, pod, term));
    for (Cohort cohort : cluster.cohortsWithAffinity()) {
      AffinityTerms theirs = terms(cohort.sample());
      addTermsOf(pull, cohort, theirs.preferred(), pod, 1);
      addTermsOf(pull, cohort, hardWeight > 0 ? theirs.required() : List.of(), pod, hardWeight);
    }
    return pull.isEmpty() ? Optional.empty() : Optional.of(new Attraction(pull));
  }

  @Override
  public Optional<Predicate<PodView>> helpedBy(Change change) {
    if (change instanceof Change.PodPlaced placed) {
      return Optional.of(pod -> accompanies(placed.pod(), pod));
    }
    if (change instanceof Change.PodRemoved removed) {
      PodView gone = removed.pod();
      return Optional.of(pod -> avoids(pod, gone) || avoids(gone, pod) || accompanies(gone, pod));
    }
    return QueueingHints.topologyChanged(change) || QueueingHints.about(change, Kinds.NAMESPACE)
        ? QueueingHints.EVERYBODY
        : QueueingHints.NOBODY;
  }

  private AffinityTerms terms(PodView pod) {
    return parsed.computeIfAbsent(pod.spec().getAffinity(), AffinityTerms::of);
  }

  /** One other pod must satisfy all of a pod's required terms at once. */
  private boolean accompanies(PodView other, PodView pod) {
    List<Term> required = terms(pod).required();
    return !required.isEmpty()
        && required.stream().allMatch(term -> term.matches(pod, other, namespaces));
  }

  private boolean avoids(PodView pod, PodView other) {
    return terms(pod).forbidden().stream().anyMatch(term -> term.matches(pod, other, namespaces));
  }

  /** Counts the placed pods that one of the pod's terms matches. */
  private void addMatches(DomainCounts counts, PodView pod, Term term) {
    for (Cohort cohort : term.scope(pod, cluster)) {
      if (term.matches(pod, cohort.sample(), namespaces)) {
        counts.add(term.topologyKey(), cohort, term.weight());
      }
    }
  }

  /** Counts the terms of placed pods that match the pod. */
  private void addTermsOf(
      DomainCounts counts, Cohort cohort, List<Term> theirs, PodView pod, long factor) {
    for (Term term : theirs) {
      if (term.matches(cohort.sample(), pod, namespaces)) {
        counts.add(term.topologyKey(), cohort, factor * term.weight());
      }
    }
  }

  /** The pods that matter to one pod's hard rules, counted by domain. */
  private final class Neighbours implements Check {
    private final PodView pod;
    private final AffinityTerms own;
    private final DomainCounts companions = new DomainCounts();
    private final DomainCounts avoided = new DomainCounts();
    private final DomainCounts avoiders = new DomainCounts();
    private final long companionCount;
    private final boolean ownCompanion;
    private final boolean unconstrained;

    Neighbours(PodView pod) {
      this.pod = pod;
      own = terms(pod);
      for (Cohort cohort :
          own.required().isEmpty()
              ? List.<Cohort>of()
              : own.required().get(0).scope(pod, cluster)) {
        if (accompanies(cohort.sample(), pod)) {
          own.required().forEach(term -> companions.add(term.topologyKey(), cohort, 1));
        }
      }
      own.forbidden().forEach(term -> addMatches(avoided, pod, term));
      cluster
          .cohortsWithAffinity()
          .forEach(
              cohort -> addTermsOf(avoiders, cohort, terms(cohort.sample()).forbidden(), pod, 1));
      companionCount = companions.total();
      ownCompanion = accompanies(pod, pod);
      unconstrained = own.required().isEmpty() && own.forbidden().isEmpty() && avoiders.isEmpty();
    }

    @Override
    public Verdict check(NodeView node) {
      if (unconstrained && node.added().isEmpty()) {
        return Verdict.PASS;
      }
      if (!own.required().isEmpty() && !accompanied(node)) {
        return NO_COMPANION;
      }
      if (avoided.at(node) + supposed(node, other -> clashes(pod, other, node)) > 0) {
        return AVOIDS;
      }
      return avoiders.at(node) + supposed(node, other -> clashes(other, pod, node)) > 0
          ? IS_AVOIDED
          : Verdict.PASS;
    }

    /**
     * The first of a group that wants to stay together has no companion yet, and may go anywhere.
     */
    private boolean accompanied(NodeView node) {
      long surplus = DryRunCounts.surplus(node, other -> accompanies(other, pod));
      boolean found = true;
      for (Term term : own.required()) {
        if (!node.labels().containsKey(term.topologyKey())) {
          return false;
        }
        found &=
            companions.at(node, term.topologyKey()) + surplus * termsWithKey(term.topologyKey())
                > 0;
      }
      return found || (ownCompanion && companionCount + surplus * own.required().size() == 0);
    }

    private int termsWithKey(String key) {
      return Iterables.size(
          Iterables.filter(own.required(), term -> term.topologyKey().equals(key)));
    }

    private long clashes(PodView owner, PodView other, NodeView node) {
      return terms(owner).forbidden().stream()
          .filter(
              term ->
                  node.labels().containsKey(term.topologyKey())
                      && term.matches(owner, other, namespaces))
          .count();
    }

    private static long supposed(NodeView node, ToLongFunction<PodView> amount) {
      return node.added().isEmpty() && node.removed().isEmpty()
          ? 0
          : node.added().stream().mapToLong(amount).sum()
              - node.removed().stream().mapToLong(amount).sum();
    }
  }

  /** Stretches the sums, which may be negative, over the whole range of scores. */
  private record Attraction(DomainCounts pull) implements Scorer {
    @Override
    public long score(NodeView node) {
      return pull.at(node);
    }

    @Override
    public void normalize(long[] scores) {
      long lowest = Longs.min(scores);
      long range = Longs.max(scores) - lowest;
      Arrays.setAll(
          scores, i -> range == 0 ? 0 : (long) (MAX * ((double) (scores[i] - lowest) / range)));
    }
  }
}
