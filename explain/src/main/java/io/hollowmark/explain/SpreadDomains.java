package io.hollowmark.explain;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.LinkedHashMultiset;
import com.google.common.collect.Multiset;
import io.hollowmark.explain.workload.Humanize;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.k8s.core.v1.TopologySpreadConstraint;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.placement.NodeFit;
import io.hollowmark.kube.placement.NodeMatching;
import io.hollowmark.kube.placement.Taints;
import io.hollowmark.kube.select.Selector;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** A spread constraint counts a domain that the pod cannot go to, which caps all the others. */
final class SpreadDomains {
  private SpreadDomains() {}

  static boolean refused(Pod pod) {
    return Unschedulable.reasons(pod).matches("(?s).*topology spread constraints(?! \\(missing).*");
  }

  /** The pods that the constraint counts against this one. A mere preference counts none. */
  static Predicate<Pod> counts(TopologySpreadConstraint constraint, Pod pod) {
    Selector selector = Selector.of(constraint.getLabelSelector());
    Map<String, String> own = pod.getMetadata().getLabelsMap();
    return other ->
        constraint.getWhenUnsatisfiable().equals("DoNotSchedule")
            && constraint.hasLabelSelector()
            && selector.matches(other.getMetadata().getLabelsMap())
            && constraint.getMatchLabelKeysList().stream()
                .filter(own::containsKey)
                .allMatch(
                    key ->
                        Objects.equals(own.get(key), other.getMetadata().getLabelsMap().get(key)));
  }

  /** The name of a node that the pod may not use, with the reason. */
  static String barred(Node node, PodSpec pod) {
    return node.getMetadata().getName()
        + (node.getSpec().getUnschedulable()
            ? " is cordoned"
            : Taints.barring(node, pod.getTolerationsList())
                .map(taint -> " has the taint " + Taints.describe(taint))
                .orElse(" does not match its node selector or affinity"));
  }

  static Optional<Cause> find(Pod pod, IndexedSnapshot cluster) {
    return pod.getSpec().getTopologySpreadConstraintsList().stream()
        .filter(each -> refused(pod))
        .flatMap(each -> find(each, pod, cluster).stream())
        .findFirst();
  }

  private static Optional<Cause> find(
      TopologySpreadConstraint constraint, Pod pod, IndexedSnapshot cluster) {
    String key = constraint.getTopologyKey();
    PodSpec spec = pod.getSpec();
    Predicate<Pod> counted = counts(constraint, pod);
    Multiset<String> podsOnNode = LinkedHashMultiset.create();
    cluster
        .podsMatching(pod.getMetadata().getNamespace(), Selector.of(constraint.getLabelSelector()))
        .filter(other -> counted.test(other) && !Pods.terminating(other) && !Pods.finished(other))
        .forEach(other -> podsOnNode.add(other.getSpec().getNodeName()));
    Map<String, Integer> sizes = new LinkedHashMap<>();
    Map<String, Node> unusable = new LinkedHashMap<>();
    Set<String> usable = new LinkedHashSet<>();
    for (Node node :
        constraint.getNodeAffinityPolicy().equals("Ignore")
            ? cluster.snapshot().all(Kinds.NODE)
            : cluster.nodes().matching(spec)) {
      String domain = node.getMetadata().getLabelsMap().get(key);
      if (domain == null
          || (constraint.getNodeTaintsPolicy().equals("Honor")
              && Taints.barring(node, spec.getTolerationsList()).isPresent())) {
        continue;
      }
      sizes.merge(domain, podsOnNode.count(node.getMetadata().getName()), Integer::sum);
      if (NodeFit.eligible(spec, node)) {
        usable.add(domain);
      } else {
        unusable.putIfAbsent(domain, node);
      }
    }
    unusable.keySet().removeAll(usable);
    if (usable.isEmpty() || usable.size() < constraint.getMinDomains()) {
      return Optional.empty();
    }
    int fewest =
        usable.stream().mapToInt(domain -> sizes.getOrDefault(domain, 0)).min().orElseThrow();
    int withThisPod = fewest + (counted.test(pod) ? 1 : 0);
    unusable
        .keySet()
        .removeIf(domain -> withThisPod - sizes.getOrDefault(domain, 0) <= constraint.getMaxSkew());
    if (unusable.isEmpty()) {
      return Optional.empty();
    }
    String policies =
        unusable.values().stream()
            .map(
                node ->
                    NodeMatching.matches(spec, node)
                        ? "nodeTaintsPolicy: Honor"
                        : "nodeAffinityPolicy: Honor")
            .distinct()
            .collect(joining(" and "));
    return Optional.of(
        new Cause(
            "spread-empty-domain",
            "Its spread constraint over %s counts domains that it cannot go to: %s. Every other domain has %d or more, and maxSkew is %d."
                .formatted(
                    key,
                    Humanize.some(
                        unusable.entrySet().stream()
                            .map(
                                each ->
                                    each.getKey()
                                        + " with "
                                        + Humanize.count(
                                            sizes.getOrDefault(each.getKey(), 0), "pod")
                                        + " ("
                                        + barred(each.getValue(), spec)
                                        + ")")
                            .toList()),
                    fewest,
                    constraint.getMaxSkew()),
            "Set "
                + policies
                + " in the constraint, so that it leaves such nodes out. Or make those nodes usable."));
  }
}
