package io.hollowmark.explain;

import com.google.common.collect.LinkedHashMultiset;
import com.google.common.collect.Multiset;
import io.hollowmark.explain.snapshot.Snapshot;
import io.hollowmark.explain.workload.Humanize;
import io.hollowmark.explain.workload.Ref;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.select.Selector;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Another workload has taken the place of a pod that the scheduler refuses. */
final class Rivals {
  static final String OVERLAP = "selector-overlap";
  private static final Pattern PREEMPTOR =
      Pattern.compile("Preempted by (?:pod )?(\\S+) on node (\\S+)");

  private Rivals() {}

  /** The preemptors that still hold the room which the workload's pods had. */
  static Optional<Cause> preemptors(Pod pod, Workload workload, IndexedSnapshot cluster) {
    if (!Unschedulable.reasons(pod).matches("(?s).*(Insufficient|Too many pods|free ports).*")) {
      return Optional.empty();
    }
    Multiset<Ref> victims = LinkedHashMultiset.create();
    Map<Ref, Integer> priorities = new LinkedHashMap<>();
    Stream.concat(
            Stream.of(workload.ref()),
            cluster.replicaSets(workload.ref()).stream()
                .map(set -> Ref.of(Kinds.REPLICA_SET, set.getMetadata())))
        .flatMap(owner -> cluster.podWarnings(owner).stream())
        .filter(event -> event.getReason().equals(Snapshot.PREEMPTED))
        .flatMap(event -> PREEMPTOR.matcher(event.getMessage()).results())
        .flatMap(
            said ->
                cluster.nodes().find(said.group(2)).stream()
                    .flatMap(node -> node.pods().stream())
                    .filter(
                        other ->
                            other.pod().getMetadata().getUid().equals(said.group(1))
                                || ObjectMetas.key(other.pod()).equals(said.group(1))))
        .filter(other -> other.priority() > pod.getSpec().getPriority())
        .forEach(
            other -> {
              victims.add(other.owner());
              priorities.put(other.owner(), other.priority());
            });
    return victims.isEmpty()
        ? Optional.empty()
        : Optional.of(
            new Cause(
                "preempted",
                Humanize.some(
                        victims.entrySet().stream()
                            .map(
                                each ->
                                    "%s (priority %d) preempted %d"
                                        .formatted(
                                            each.getElement(),
                                            priorities.get(each.getElement()),
                                            each.getCount()))
                            .toList())
                    + " of this workload's pods (priority "
                    + pod.getSpec().getPriority()
                    + "), and still holds their room.",
                "Add nodes, or lower the requests or the number of pods of "
                    + Humanize.some(victims.elementSet())
                    + "."));
  }

  /** The pod keeps away from its own kind, and the selector for that takes in another's pods. */
  static Optional<Cause> overlap(Pod pod, Workload workload, IndexedSnapshot cluster) {
    if (!Unschedulable.reasons(pod).contains("match pod anti-affinity")
        || workload.object() == null) {
      return Optional.empty();
    }
    PodDemands demands = new PodDemands(workload.ref(), pod);
    Selector own = workload.selector();
    Multiset<Ref> others = LinkedHashMultiset.create();
    for (Node node : cluster.nodes().eligible(pod.getSpec())) {
      NodeInfo info = cluster.nodes().info(node);
      Predicate<PodDemands> mistaken =
          other ->
              !other.owner().equals(workload.ref())
                  && other.owner().namespace().equals(workload.ref().namespace())
                  && own.matches(other.pod().getMetadata().getLabelsMap())
                  && demands.repels(other, node);
      info.pods().stream()
          .filter(mistaken)
          .findFirst()
          .filter(other -> info.without(mistaken).fits(demands))
          .ifPresent(other -> others.add(other.owner()));
    }
    return others.isEmpty() || own.requirements().isEmpty()
        ? Optional.empty()
        : Optional.of(
            new Cause(
                OVERLAP,
                "Its selector "
                    + own
                    + " also matches the pods of "
                    + Humanize.some(others.elementSet())
                    + ", so its anti-affinity keeps it off "
                    + Humanize.count(others.size(), "node")
                    + " that would take it.",
                "Give its template a label that only its own pods have, and select that in the anti-affinity."));
  }
}
