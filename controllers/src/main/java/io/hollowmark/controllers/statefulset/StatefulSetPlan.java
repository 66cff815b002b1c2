package io.hollowmark.controllers.statefulset;

import com.google.common.collect.Maps;
import com.google.common.primitives.Ints;
import io.hollowmark.controllers.ownership.ControllerHistory;
import io.hollowmark.k8s.apps.v1.StatefulSet;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.Pods;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Predicate;

/** What a StatefulSet needs next: the ordinals to create, and the pods to delete. */
record StatefulSetPlan(List<Integer> create, List<Pod> delete) {
  private static final int BURST = 500;

  /** The number that ends a pod's name; -1 if the name is not one of the set's. */
  static int ordinal(StatefulSet set, Pod pod) {
    String prefix = set.getMetadata().getName() + "-";
    String name = pod.getMetadata().getName();
    return name.startsWith(prefix)
        ? Objects.requireNonNullElse(Ints.tryParse(name.substring(prefix.length())), -1)
        : -1;
  }

  static boolean wanted(StatefulSet set, int ordinal) {
    return ordinal >= first(set) && ordinal - first(set) < set.getSpec().getReplicas();
  }

  /** The lowest ordinal that gets the newest template. */
  static long partition(StatefulSet set) {
    return (long) first(set) + set.getSpec().getUpdateStrategy().getRollingUpdate().getPartition();
  }

  static String revision(Pod pod) {
    return pod.getMetadata().getLabelsOrDefault(ControllerHistory.HASH_LABEL, "");
  }

  static StatefulSetPlan of(
      StatefulSet set, Collection<Pod> pods, String updateRevision, Instant now) {
    NavigableMap<Integer, Pod> byOrdinal = new TreeMap<>();
    pods.stream()
        .filter(pod -> ordinal(set, pod) >= 0)
        .forEach(pod -> byOrdinal.put(ordinal(set, pod), pod));
    Predicate<Pod> healthy =
        pod ->
            !Pods.terminating(pod)
                && Pods.availableAt(pod, set.getSpec().getMinReadySeconds())
                    .filter(time -> !time.isAfter(now))
                    .isPresent();
    boolean ordered = !set.getSpec().getPodManagementPolicy().equals("Parallel");
    StatefulSetPlan plan = new StatefulSetPlan(new ArrayList<>(), new ArrayList<>());
    for (int ordinal = first(set); wanted(set, ordinal) && plan.create.size() < BURST; ordinal++) {
      Pod pod = byOrdinal.get(ordinal);
      if (pod == null) {
        plan.create.add(ordinal);
      } else if (Pods.finished(pod)) {
        plan.remove(pod);
      }
      if (ordered && (pod == null || !healthy.test(pod))) {
        return plan;
      }
    }
    List<Pod> condemned =
        Maps.filterKeys(byOrdinal, ordinal -> !wanted(set, ordinal))
            .descendingMap()
            .values()
            .stream()
            .toList();
    if (ordered && !condemned.isEmpty()) {
      // The last pod waits while it is unhealthy and not the first that is.
      if (healthy.test(condemned.get(0)) || condemned.stream().skip(1).allMatch(healthy)) {
        plan.remove(condemned.get(0));
      }
      return plan;
    }
    condemned.forEach(plan::remove);
    for (int ordinal = first(set) + set.getSpec().getReplicas() - 1;
        ordinal >= partition(set)
            && !set.getSpec().getUpdateStrategy().getType().equals("OnDelete");
        ordinal--) {
      Pod pod = byOrdinal.get(ordinal);
      boolean outdated = pod != null && !revision(pod).equals(updateRevision);
      if (pod != null && outdated) {
        plan.remove(pod);
      }
      if (pod == null || outdated || !healthy.test(pod)) {
        break;
      }
    }
    return plan;
  }

  private void remove(Pod pod) {
    if (!Pods.terminating(pod) && !delete.contains(pod)) {
      delete.add(pod);
    }
  }

  private static int first(StatefulSet set) {
    return set.getSpec().getOrdinals().getStart();
  }
}
