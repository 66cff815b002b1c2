package io.hollowmark.explain;

import com.google.common.collect.LinkedHashMultiset;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.MultimapBuilder;
import com.google.common.collect.Multimaps;
import com.google.common.collect.Multiset;
import io.hollowmark.explain.workload.Humanize;
import io.hollowmark.explain.workload.Ref;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.kube.object.Kinds;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * Finds new nodes for the pods that a simulated change preempted, and reports the workloads that
 * lose pods for good.
 */
final class PreemptedPods {
  private PreemptedPods() {}

  /**
   * @param replaced the workloads of the change, whose own rollouts have made up for their old pods
   */
  static Explanation reschedule(SchedulingSimulation scheduler, Set<Ref> replaced) {
    ListMultimap<Ref, SchedulingSimulation.Preemption> lost =
        MultimapBuilder.linkedHashKeys().arrayListValues().build();
    Multiset<Ref> moved = LinkedHashMultiset.create();
    Set<List<Object>> fitNowhere = new LinkedHashSet<>();
    // A replacement may preempt in turn. That ends, because each victim has a lower priority.
    for (int i = 0; i < scheduler.preemptions().size(); i++) {
      SchedulingSimulation.Preemption preemption = scheduler.preemptions().get(i);
      Ref owner = preemption.victim().owner();
      if (replaced.contains(owner)
          && !preemption.victim().pod().getMetadata().getName().isEmpty()) {
        continue;
      }
      if (replace(preemption, scheduler, fitNowhere)) {
        moved.add(owner);
      } else {
        lost.put(owner, preemption);
      }
    }
    return new Explanation(
        Multimaps.asMap(lost).values().stream().map(PreemptedPods::finding).toList(),
        moved.isEmpty()
            ? List.of()
            : List.of(
                Humanize.count(moved.size(), "pod")
                    + " of "
                    + Humanize.some(moved.elementSet())
                    + " would be preempted, and replaced where there is room."));
  }

  private static boolean replace(
      SchedulingSimulation.Preemption preemption,
      SchedulingSimulation scheduler,
      Set<List<Object>> fitNowhere) {
    PodDemands victim = preemption.victim();
    if (victim.owner().is(Kinds.POD)) {
      return false;
    }
    if (victim.owner().is(Kinds.DAEMON_SET)) {
      return scheduler.placeOn(victim, preemption.node());
    }
    PodSpec constraints = NodeIndex.constraints(victim.spec()).toBuilder().clearNodeName().build();
    List<Object> alike =
        List.of(
            constraints,
            victim.requests(),
            victim.ports(),
            victim.priority(),
            victim.hasAntiAffinity() ? victim.owner() : "");
    if (!fitNowhere.contains(alike) && scheduler.place(victim, constraints)) {
      return true;
    }
    fitNowhere.add(alike);
    return false;
  }

  private static Finding finding(List<SchedulingSimulation.Preemption> lost) {
    PodDemands victim = lost.get(0).victim();
    String preemptors =
        Humanize.some(
            lost.stream().map(SchedulingSimulation.Preemption::preemptor).distinct().toList());
    return new Finding(
        "preempted",
        victim.owner().toString(),
        lost.size(),
        lost.stream().map(each -> each.node().name()).distinct().sorted().toList(),
        preemptors
            + " would preempt "
            + (victim.owner().is(Kinds.POD)
                ? "it, and no controller would replace it."
                : Humanize.count(lost.size(), "pod")
                    + " of it, of priority "
                    + victim.priority()
                    + ", for which no node would then have room."),
        "Make room first, or lower the requests or the priority of "
            + preemptors
            + ". A preempted pod loses its local data.");
  }
}
