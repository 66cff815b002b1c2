package io.hollowmark.scheduler.builtin;

import io.hollowmark.k8s.core.v1.Affinity;
import io.hollowmark.k8s.core.v1.PodAffinity;
import io.hollowmark.k8s.core.v1.PodAffinityTerm;
import io.hollowmark.k8s.core.v1.PodAntiAffinity;
import io.hollowmark.k8s.core.v1.WeightedPodAffinityTerm;
import io.hollowmark.kube.select.Selector;
import io.hollowmark.scheduler.plugin.ClusterHandle;
import io.hollowmark.scheduler.plugin.Cohort;
import io.hollowmark.scheduler.plugin.PodView;
import io.hollowmark.scheduler.plugin.Watched;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A pod's terms of pod affinity and anti-affinity, ready to match. A preference against has a
 * negative weight.
 */
record AffinityTerms(List<Term> required, List<Term> forbidden, List<Term> preferred) {
  private static final AffinityTerms NONE = new AffinityTerms(List.of(), List.of(), List.of());

  /**
   * With neither namespaces nor a selector for them, a term means its owner's namespace. With no
   * selector for pods it matches none.
   */
  record Term(
      String topologyKey,
      int weight,
      @Nullable Selector pods,
      List<String> namespaces,
      @Nullable Selector namespaceSelector) {
    static Term of(PodAffinityTerm term, int weight) {
      return new Term(
          term.getTopologyKey(),
          weight,
          term.hasLabelSelector() ? Selector.of(term.getLabelSelector()) : null,
          term.getNamespacesList(),
          term.hasNamespaceSelector() ? Selector.of(term.getNamespaceSelector()) : null);
    }

    boolean matches(PodView owner, PodView other, Watched<Map<String, String>> namespaceLabels) {
      return inScope(owner, other.namespace(), namespaceLabels)
          && pods != null
          && pods.matches(other.labels());
    }

    /** The cohorts among which its matches are. */
    Iterable<Cohort> scope(PodView owner, ClusterHandle cluster) {
      return local() ? cluster.cohortsIn(owner.namespace()) : cluster.cohorts();
    }

    private boolean local() {
      return namespaces.isEmpty() && namespaceSelector == null;
    }

    private boolean inScope(
        PodView owner, String namespace, Watched<Map<String, String>> namespaceLabels) {
      return local()
          ? namespace.equals(owner.namespace())
          : namespaces.contains(namespace)
              || (namespaceSelector != null
                  && namespaceSelector.matches(
                      namespaceLabels.get("", namespace).orElse(Map.of())));
    }
  }

  static AffinityTerms of(Affinity affinity) {
    if (!affinity.hasPodAffinity() && !affinity.hasPodAntiAffinity()) {
      return NONE;
    }
    PodAffinity near = affinity.getPodAffinity();
    PodAntiAffinity far = affinity.getPodAntiAffinity();
    return new AffinityTerms(
        hard(near.getRequiredDuringSchedulingIgnoredDuringExecutionList()),
        hard(far.getRequiredDuringSchedulingIgnoredDuringExecutionList()),
        Stream.concat(
                soft(near.getPreferredDuringSchedulingIgnoredDuringExecutionList(), 1),
                soft(far.getPreferredDuringSchedulingIgnoredDuringExecutionList(), -1))
            .toList());
  }

  private static List<Term> hard(List<PodAffinityTerm> terms) {
    return terms.stream().map(term -> Term.of(term, 1)).toList();
  }

  private static Stream<Term> soft(List<WeightedPodAffinityTerm> terms, int sign) {
    return terms.stream().map(term -> Term.of(term.getPodAffinityTerm(), sign * term.getWeight()));
  }
}
