package io.hollowmark.explain;

import io.hollowmark.explain.snapshot.Snapshot;
import io.hollowmark.explain.workload.RolloutStatus;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * Says which kinds a snapshot lacks that are needed to explain its unhealthy workloads, and how to
 * get them.
 */
final class MissingKinds {
  private MissingKinds() {}

  static List<String> notes(IndexedSnapshot cluster, List<Workload> unhealthy) {
    Snapshot snapshot = cluster.snapshot();
    Set<Kind<?>> needed = new LinkedHashSet<>();
    for (Workload workload : unhealthy) {
      needed.addAll(List.of(Kinds.POD, Kinds.NODE, Kinds.EVENT));
      RolloutStatus.KINDS.stream().filter(workload.ref()::is).forEach(needed::add);
      if (workload.ref().is(Kinds.DEPLOYMENT)) {
        needed.add(Kinds.REPLICA_SET);
      }
      if (!workload.template().getPriorityClassName().isEmpty() && workload.behind() > 0) {
        needed.add(Kinds.PRIORITY_CLASS);
      }
      if (workload.pods().stream().anyMatch(pod -> Unschedulable.refusal(pod).isPresent())) {
        needed.add(Kinds.DAEMON_SET);
      }
    }
    if (RolloutStatus.KINDS.stream().noneMatch(snapshot::has)) {
      needed.add(Kinds.POD);
      needed.addAll(RolloutStatus.KINDS.subList(0, 4));
    }
    needed.addAll(cluster.consulted());
    List<String> missing =
        needed.stream().filter(kind -> !snapshot.has(kind)).map(Kind::plural).toList();
    List<String> notes = new ArrayList<>(snapshot.notes());
    if (!missing.isEmpty()) {
      notes.add(
          "The input has no "
              + String.join(", ", missing)
              + ", so causes that show only there were not checked. This gets everything: "
              + Snapshot.KUBECTL);
    }
    return notes;
  }
}
