package io.hollowmark.scenario.measure;

import static java.util.Comparator.comparingInt;

import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.LinkedHashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.collect.SetMultimap;
import io.hollowmark.explain.workload.Ref;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Pods;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.DoubleFunction;
import java.util.function.DoubleSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Finds the workloads that lose pods to preemption, eviction or the removal of a node, by the pods'
 * {@code DisruptionTarget} condition, and follows whether they find room again. Confined to the
 * tracker's loop.
 */
public final class Displacements implements PodTracker.Observer {
  static final String NODE_REMOVED = "node-removed";
  private static final String PREEMPTED = "preempted";

  /** A pod's priority, on the node that it was preempted from or nominated to. */
  private record Claim(String node, int priority) {}

  private record Preemptor(Ref owner, int priority) {}

  /** One workload's loss for one reason. */
  private static final class Loss {
    final double seconds;
    final int outOf;
    final boolean own;
    final Set<Claim> claims = new LinkedHashSet<>();
    int pods;
    int withoutRoom;

    Loss(double seconds, int outOf, boolean own) {
      this.seconds = seconds;
      this.outOf = outOf;
      this.own = own;
    }
  }

  private final DoubleSupplier clock;
  private final Predicate<Pod> own;
  private final Map<Ref, Map<String, Loss>> losses = new LinkedHashMap<>();
  private final SetMultimap<String, Preemptor> nominated = LinkedHashMultimap.create();
  private final Multiset<Ref> placed = LinkedHashMultiset.create();

  /** The uids of displaced pods that still exist. */
  private final Set<String> leaving = new LinkedHashSet<>();

  /**
   * Pods deleted in the usual way while their workload lacks room. Their successors regain none.
   */
  private final Multiset<Ref> vacated = LinkedHashMultiset.create();

  /**
   * @param clock the run's seconds
   * @param own whether the run made a pod
   */
  public Displacements(DoubleSupplier clock, Predicate<Pod> own) {
    this.clock = clock;
    this.own = own;
  }

  @Override
  public void changed(Ref owner, Pod pod, PodCounts.@Nullable Stage before, PodCounts.Stage now) {
    if (!pod.getStatus().getNominatedNodeName().isEmpty() && own.test(pod)) {
      nominated.put(
          pod.getStatus().getNominatedNodeName(),
          new Preemptor(owner, pod.getSpec().getPriority()));
    }
    if (leaving.contains(pod.getMetadata().getUid())) {
      return;
    }
    if (before == null || !before.placed()) {
      if (now.placed()) {
        arrived(owner);
      }
      return;
    }
    Optional<String> reason = reason(owner, pod);
    if (reason.isPresent()) {
      lost(owner, pod, reason.get());
    } else if (!now.placed()) {
      left(owner, now == PodCounts.Stage.TERMINATING);
    }
  }

  @Override
  public void removed(Ref owner, String uid, PodCounts.Stage last) {
    if (!leaving.remove(uid) && last.placed()) {
      left(owner, true);
    }
  }

  /**
   * The worst off first. Another's workload is among them only if the run's pods preempted it.
   *
   * @param stepAt the step that ran at a time of the run's clock
   */
  public List<Displaced> list(DoubleFunction<String> stepAt) {
    List<Displaced> all = new ArrayList<>();
    losses.forEach(
        (owner, byReason) ->
            byReason.forEach(
                (reason, loss) -> {
                  List<String> by = preemptors(loss);
                  if (loss.own || !by.isEmpty()) {
                    all.add(
                        new Displaced(
                            owner.toString(),
                            loss.pods,
                            reason,
                            loss.outOf,
                            by,
                            stepAt.apply(loss.seconds),
                            loss.withoutRoom));
                  }
                }));
    all.sort(comparingInt(Displaced::withoutRoom).thenComparingInt(Displaced::pods).reversed());
    return all;
  }

  /** A daemon pod belongs to its node, so it is not displaced when it goes with that node. */
  private static Optional<String> reason(Ref owner, Pod pod) {
    return Pods.condition(pod, "DisruptionTarget")
        .filter(condition -> condition.getStatus().equals("True"))
        .map(
            condition ->
                switch (condition.getReason()) {
                  case "PreemptionByScheduler" -> PREEMPTED;
                  case "DeletionByPodGC" -> NODE_REMOVED;
                  default -> "evicted";
                })
        .filter(reason -> reason.equals(PREEMPTED) || !owner.is(Kinds.DAEMON_SET));
  }

  private void lost(Ref owner, Pod pod, String reason) {
    Loss loss =
        losses
            .computeIfAbsent(owner, unused -> new LinkedHashMap<>())
            .computeIfAbsent(
                reason,
                unused -> new Loss(clock.getAsDouble(), placed.count(owner), own.test(pod)));
    loss.pods++;
    loss.withoutRoom++;
    if (reason.equals(PREEMPTED)) {
      loss.claims.add(new Claim(pod.getSpec().getNodeName(), pod.getSpec().getPriority()));
    }
    leaving.add(pod.getMetadata().getUid());
    placed.remove(owner);
  }

  private void left(Ref owner, boolean deleted) {
    placed.remove(owner);
    if (deleted && lackingRoom(owner).isPresent()) {
      vacated.add(owner);
    }
  }

  private void arrived(Ref owner) {
    placed.add(owner);
    if (!vacated.remove(owner)) {
      lackingRoom(owner).ifPresent(loss -> loss.withoutRoom--);
    }
  }

  private Optional<Loss> lackingRoom(Ref owner) {
    return losses.getOrDefault(owner, Map.of()).values().stream()
        .filter(loss -> loss.withoutRoom > 0)
        .findFirst();
  }

  private List<String> preemptors(Loss loss) {
    return loss.claims.stream()
        .flatMap(
            claim ->
                nominated.get(claim.node()).stream()
                    .filter(preemptor -> preemptor.priority() > claim.priority()))
        .map(preemptor -> preemptor.owner().toString())
        .distinct()
        .sorted()
        .toList();
  }
}
