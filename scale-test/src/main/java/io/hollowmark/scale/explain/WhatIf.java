package io.hollowmark.scale.explain;

import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import com.google.common.collect.Streams;
import com.google.protobuf.Message;
import io.hollowmark.k8s.apps.v1.DaemonSet;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodTemplateSpec;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Metas;
import io.hollowmark.kube.placement.DaemonPlacement;
import io.hollowmark.scale.snapshot.Snapshot;
import io.hollowmark.scale.workload.Ref;
import io.hollowmark.scale.workload.Rollout;
import io.hollowmark.scale.workload.Words;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;

/** Answers before a change: what would be left without room if these manifests were applied. */
public final class WhatIf {
  private WhatIf() {}

  /**
   * A manifest with the name of an existing workload takes its place. Objects that are no workloads
   * are passed over.
   */
  public static Explanation applying(
      List<Message> manifests, Snapshot snapshot, Predicate<Ref> chosen) {
    if (!snapshot.has(Kinds.NODE)) {
      throw new BadInput("--with needs the nodes, which the input lacks: " + Snapshot.KUBECTL);
    }
    Map<String, DaemonSet> daemons =
        new LinkedHashMap<>(Maps.uniqueIndex(snapshot.all(Kinds.DAEMON_SET), Metas::key));
    List<DaemonSet> added = Streams.stream(Iterables.filter(manifests, DaemonSet.class)).toList();
    added.forEach(set -> daemons.put(Metas.key(set), set));
    Room before = new Room(snapshot, snapshot.all(Kinds.DAEMON_SET));
    Room after = new Room(snapshot, daemons.values());
    List<Finding> findings = new ArrayList<>();
    added.forEach(set -> withoutRoom(set, snapshot, before).ifPresent(findings::add));
    Map<Ref, Rollout> workloads = new LinkedHashMap<>();
    Workload.all(snapshot).stream()
        .filter(
            each ->
                chosen.test(each.ref())
                    && !isStatic(each)
                    && before.squeeze(each.template()).isEmpty())
        .forEach(each -> workloads.put(each.ref(), each.rollout()));
    manifests.forEach(
        object ->
            (object instanceof Pod pod ? Optional.of(single(pod)) : Rollout.of(object))
                .ifPresent(
                    rollout ->
                        workloads.put(
                            new Ref(
                                object.getDescriptorForType().getName(),
                                Metas.of(object).getNamespace(),
                                Metas.of(object).getName()),
                            rollout)));
    workloads.forEach(
        (ref, rollout) -> {
          if (!ref.is(Kinds.DAEMON_SET)) {
            after
                .squeeze(rollout.template().getSpec())
                .ifPresent(
                    squeeze ->
                        findings.add(
                            new Finding(
                                DaemonOverhead.CAUSE,
                                ref.toString(),
                                Math.max(1, rollout.wanted()),
                                List.of(),
                                "Its next pod would fit on no node, not even on a new one.\n"
                                    + squeeze.sum(),
                                squeeze.advice())));
          }
        });
    List<String> notes = new ArrayList<>(snapshot.notes());
    if (!snapshot.has(Kinds.POD)) {
      notes.add(
          "The input has no pods, so the nodes were taken as empty. This gets them: "
              + Snapshot.KUBECTL);
    }
    return new Explanation(findings, notes);
  }

  private static Rollout single(Pod pod) {
    return new Rollout(
        PodTemplateSpec.newBuilder().setSpec(pod.getSpec()).build(), true, 1, 0, 0, 0, false, "");
  }

  private static boolean isStatic(Workload workload) {
    return workload.ref().is(Kinds.POD)
        && Metas.controller(workload.pods().get(0).getMetadata()).isPresent();
  }

  private static Optional<Finding> withoutRoom(DaemonSet set, Snapshot snapshot, Room room) {
    Ref ref = Ref.of(Kinds.DAEMON_SET, set.getMetadata());
    DaemonPlacement placement = new DaemonPlacement(set);
    List<String> eligible =
        snapshot.all(Kinds.NODE).stream()
            .filter(node -> placement.on(node) == DaemonPlacement.Verdict.RUN)
            .map(node -> node.getMetadata().getName())
            .toList();
    if (eligible.isEmpty()) {
      return Optional.of(
          new Finding(
              "no-eligible-nodes",
              ref.toString(),
              0,
              List.of(),
              "It would run nowhere. "
                  + String.join(
                      " ", NoEligibleNodes.leftOut(placement.spec(), snapshot.all(Kinds.NODE))),
              NoEligibleNodes.ADVICE));
    }
    NavigableMap<String, String> full = new TreeMap<>();
    eligible.forEach(
        node ->
            room.shortageOn(node, placement.spec(), ref)
                .ifPresent(shortage -> full.put(node, shortage)));
    return Optional.ofNullable(full.firstEntry())
        .map(
            first ->
                new Finding(
                    "unschedulable",
                    ref.toString(),
                    full.size(),
                    List.copyOf(full.keySet()),
                    full.size()
                        + " of its "
                        + Words.count(eligible.size(), "node")
                        + " would have no room for it, such as "
                        + first.getKey()
                        + ". "
                        + first.getValue(),
                    Unschedulable.DAEMON_ADVICE));
  }
}
