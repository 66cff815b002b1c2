package io.hollowmark.explain;

import com.google.common.collect.ListMultimap;
import com.google.common.collect.MultimapBuilder;
import com.google.common.collect.Multimaps;
import io.hollowmark.explain.workload.Humanize;
import io.hollowmark.explain.workload.Ref;
import io.hollowmark.k8s.core.v1.Pod;
import java.util.List;

/** Gathers the pods that share a cause into one finding. */
final class ProblemGroups {
  private record Entry(Ref workload, Pod pod, PodProblem problem) {}

  private final ListMultimap<List<String>, Entry> groups =
      MultimapBuilder.linkedHashKeys().arrayListValues().build();

  void add(Ref workload, Pod pod, PodProblem problem) {
    groups.put(
        List.of(workload.namespace(), problem.cause(), problem.group()),
        new Entry(workload, pod, problem));
  }

  void addAll(ProblemGroups other) {
    groups.putAll(other.groups);
  }

  boolean isEmpty() {
    return groups.isEmpty();
  }

  List<Finding> findings() {
    return Multimaps.asMap(groups).values().stream().map(ProblemGroups::finding).toList();
  }

  private static Finding finding(List<Entry> group) {
    Entry first = group.get(0);
    List<String> nodes =
        group.stream()
            .map(entry -> entry.problem().node())
            .filter(node -> !node.isEmpty())
            .distinct()
            .sorted()
            .toList();
    List<String> others =
        group.stream().skip(1).map(entry -> entry.pod().getMetadata().getName()).toList();
    return new Finding(
        first.problem().cause(),
        first.workload().toString(),
        group.size(),
        nodes,
        "Pod "
            + first.pod().getMetadata().getName()
            + " "
            + first.problem().evidence()
            + (others.isEmpty() ? "" : "\nLikewise " + Humanize.some(others) + "."),
        first.problem().advice());
  }
}
