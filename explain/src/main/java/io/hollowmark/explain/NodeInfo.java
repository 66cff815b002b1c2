package io.hollowmark.explain;

import static java.util.Comparator.comparingInt;

import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.kube.placement.Amounts;
import io.hollowmark.kube.placement.NodeFit;
import io.hollowmark.kube.time.Times;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** A node with the pods that it holds. A simulation adds and removes pods. */
final class NodeInfo {
  private final Node node;
  private final Amounts allocatable;
  private final List<PodDemands> pods = new ArrayList<>();
  private Amounts requested = Amounts.NONE;

  NodeInfo(Node node) {
    this(node, Amounts.of(node.getStatus().getAllocatableMap()));
  }

  private NodeInfo(Node node, Amounts allocatable) {
    this.node = node;
    this.allocatable = allocatable;
  }

  String name() {
    return node.getMetadata().getName();
  }

  Node node() {
    return node;
  }

  Amounts allocatable() {
    return allocatable;
  }

  Amounts requested() {
    return requested;
  }

  List<PodDemands> pods() {
    return Collections.unmodifiableList(pods);
  }

  void add(PodDemands pod) {
    pods.add(pod);
    requested = requested.plus(pod.requests());
  }

  void remove(PodDemands pod) {
    if (pods.remove(pod)) {
      requested = requested.minus(pod.requests());
    }
  }

  /** A copy that lacks these pods. */
  NodeInfo without(Predicate<PodDemands> gone) {
    NodeInfo copy = new NodeInfo(node, allocatable);
    pods.stream().filter(gone.negate()).forEach(copy::add);
    return copy;
  }

  boolean fits(PodDemands pod) {
    return pod.fit().hasRoom(allocatable, requested, pods.size())
        && portHolder(pod).isEmpty()
        && antiAffinityConflict(pod).isEmpty();
  }

  List<String> insufficient(PodDemands pod) {
    return pod.fit().insufficient(allocatable, requested, pods.size());
  }

  Optional<PodDemands> portHolder(PodDemands pod) {
    return pod.ports().isEmpty()
        ? Optional.empty()
        : pods.stream()
            .filter(other -> NodeFit.takenPort(pod.ports(), other.ports()).isPresent())
            .findFirst();
  }

  Optional<PodDemands> antiAffinityConflict(PodDemands pod) {
    return pods.stream()
        .filter(
            other ->
                (pod.hasAntiAffinity() && pod.repels(other, node))
                    || (other.hasAntiAffinity() && other.repels(pod, node)))
        .findFirst();
  }

  /**
   * The pods that the scheduler would preempt for one that does not fit, the most important first.
   * It spares as many as it can, in order of priority and then of age. Empty if preemption would
   * not help.
   */
  List<PodDemands> victimsOf(PodDemands pod) {
    if (pods.stream().noneMatch(pod::mayPreempt)) {
      return List.of();
    }
    NodeInfo trial = without(pod::mayPreempt);
    if (!trial.fits(pod)) {
      return List.of();
    }
    List<PodDemands> victims = new ArrayList<>();
    pods.stream()
        .filter(pod::mayPreempt)
        .sorted(
            comparingInt(PodDemands::priority)
                .reversed()
                .thenComparing(each -> Times.instant(each.pod().getStatus().getStartTime())))
        .forEachOrdered(
            other -> {
              trial.add(other);
              if (!trial.fits(pod)) {
                trial.remove(other);
                victims.add(other);
              }
            });
    return victims;
  }
}
