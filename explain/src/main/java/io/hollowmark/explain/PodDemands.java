package io.hollowmark.explain;

import io.hollowmark.explain.workload.Ref;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodAffinityTerm;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.object.WellKnownLabels;
import io.hollowmark.kube.placement.Amounts;
import io.hollowmark.kube.placement.HostPort;
import io.hollowmark.kube.placement.NodeFit;
import io.hollowmark.kube.select.Selector;
import java.util.List;

/** A pod with what it takes from a node. It may be one that does not exist yet. */
final class PodDemands {
  private record AntiAffinity(PodAffinityTerm term, Selector selector) {}

  private final Ref owner;
  private final Pod pod;
  private final Amounts requests;
  private final NodeFit fit;
  private final List<HostPort> ports;
  private final List<AntiAffinity> antiAffinity;

  PodDemands(Ref owner, Pod pod) {
    this.owner = owner;
    this.pod = pod;
    PodSpec defaulted = SchedulingDefaults.apply(pod.getSpec());
    requests = Amounts.requestedBy(defaulted);
    fit = new NodeFit(requests);
    ports = HostPort.of(defaulted);
    antiAffinity =
        antiAffinityTerms(pod.getSpec()).stream()
            .filter(term -> term.hasLabelSelector() && !needsLabelKeys(term))
            .map(term -> new AntiAffinity(term, Selector.of(term.getLabelSelector())))
            .toList();
  }

  /** Whether {@link #repels} is all that the pod's required anti-affinity can mean. */
  static boolean antiAffinityIsPerNode(PodSpec pod) {
    return antiAffinityTerms(pod).stream()
        .allMatch(
            term ->
                term.getTopologyKey().equals(WellKnownLabels.HOSTNAME)
                    && !needsLabelKeys(term)
                    && term.getNamespaceSelector().getSerializedSize() == 0);
  }

  Ref owner() {
    return owner;
  }

  Pod pod() {
    return pod;
  }

  PodSpec spec() {
    return pod.getSpec();
  }

  Amounts requests() {
    return requests;
  }

  NodeFit fit() {
    return fit;
  }

  List<HostPort> ports() {
    return ports;
  }

  int priority() {
    return spec().getPriority();
  }

  boolean hasAntiAffinity() {
    return !antiAffinity.isEmpty();
  }

  /** A static pod belongs to its kubelet, so deleting it through the API frees nothing. */
  boolean isStatic() {
    return isStatic(pod);
  }

  static boolean isStatic(Pod pod) {
    return ObjectMetas.controller(pod.getMetadata())
        .filter(each -> each.getKind().equals("Node"))
        .isPresent();
  }

  boolean mayPreempt(PodDemands other) {
    return other.priority() < priority()
        && !other.isStatic()
        && !spec().getPreemptionPolicy().equals("Never");
  }

  /** Whether this pod's required anti-affinity forbids sharing the node with the other. */
  boolean repels(PodDemands other, Node node) {
    ObjectMeta theirs = other.pod.getMetadata();
    return antiAffinity.stream()
        .anyMatch(
            each ->
                node.getMetadata().containsLabels(each.term().getTopologyKey())
                    && covers(each.term(), theirs.getNamespace())
                    && each.selector().matches(theirs.getLabelsMap()));
  }

  private boolean covers(PodAffinityTerm term, String namespace) {
    if (term.getNamespacesCount() == 0 && !term.hasNamespaceSelector()) {
      return namespace.equals(pod.getMetadata().getNamespace());
    }
    return term.getNamespacesList().contains(namespace)
        || (term.hasNamespaceSelector() && term.getNamespaceSelector().getSerializedSize() == 0);
  }

  private static List<PodAffinityTerm> antiAffinityTerms(PodSpec pod) {
    return pod.getAffinity()
        .getPodAntiAffinity()
        .getRequiredDuringSchedulingIgnoredDuringExecutionList();
  }

  /**
   * Such a term depends on labels that a controller adds later, such as {@code pod-template-hash}.
   */
  private static boolean needsLabelKeys(PodAffinityTerm term) {
    return term.getMatchLabelKeysCount() + term.getMismatchLabelKeysCount() > 0;
  }
}
