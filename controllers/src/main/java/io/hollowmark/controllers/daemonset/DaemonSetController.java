package io.hollowmark.controllers.daemonset;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import io.hollowmark.client.informer.Informer;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.controllers.ownership.Dependents;
import io.hollowmark.controllers.ownership.PodWriter;
import io.hollowmark.controllers.ownership.Revisions;
import io.hollowmark.controllers.queue.WorkQueue;
import io.hollowmark.controllers.queue.WorkQueues;
import io.hollowmark.controllers.queue.Writer;
import io.hollowmark.k8s.apps.v1.DaemonSet;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.meta.v1.OwnerReference;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.placement.DaemonPlacement;
import io.hollowmark.kube.select.Selector;
import io.hollowmark.runtime.Future;
import java.time.Instant;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Keeps each DaemonSet's census current, looking again only at the nodes where something changed,
 * and carries out its plans.
 */
public final class DaemonSetController {
  /** What is remembered of one DaemonSet between passes. */
  private static final class Tracked {
    final Set<String> changed = new LinkedHashSet<>();
    final Map<String, Instant> rechecks = new LinkedHashMap<>();
    final FailureBackoff backoff = new FailureBackoff();
    @Nullable Census census;
  }

  private final Writer writer;
  private final PodWriter podWriter;
  private final Informer<DaemonSet> sets;
  private final Informer<Node> nodes;
  private final Dependents<DaemonSet, Pod> pods;
  private final Informer.Index<Pod> podsBySlot;
  private final Revisions<DaemonSet> revisions;
  private final WorkQueue queue;
  private final Map<String, Tracked> tracked = new LinkedHashMap<>();

  public DaemonSetController(InformerFactory caches, WorkQueues queues, Writer writer) {
    this.writer = writer;
    podWriter = new PodWriter(Kinds.DAEMON_SET, writer);
    sets = caches.of(Kinds.DAEMON_SET);
    nodes = caches.of(Kinds.NODE);
    Function<DaemonSet, Selector> selector = set -> Selector.of(set.getSpec().getSelector());
    pods = new Dependents<>(Kinds.DAEMON_SET, Kinds.POD, selector, caches, writer);
    revisions = new Revisions<>(Kinds.DAEMON_SET, selector, Revisions.HASH_LABEL, caches, writer);
    podsBySlot =
        caches
            .of(Kinds.POD)
            .index(
                pod ->
                    ownerUid(pod).map(uid -> uid + "/" + DaemonPlacement.nodeOf(pod)).orElse(""));
    queue = queues.forEach("daemonset", sets, this::pass);
    pods.wake(queue);
    revisions.wake(queue);
    sets.listen(
        (before, after) -> {
          if (after == null) {
            tracked.remove(requireNonNull(before).getMetadata().getUid());
          }
        });
    caches
        .of(Kinds.POD)
        .listen(
            (before, after) -> {
              podChanged(before);
              podChanged(after);
            });
    nodes.listen(this::nodeChanged);
  }

  private static Optional<String> ownerUid(Pod pod) {
    return ObjectMetas.controller(pod.getMetadata())
        .filter(owner -> owner.getKind().equals("DaemonSet"))
        .map(OwnerReference::getUid);
  }

  private void podChanged(@Nullable Pod pod) {
    if (pod != null) {
      ownerUid(pod)
          .map(tracked::get)
          .ifPresent(state -> state.changed.add(DaemonPlacement.nodeOf(pod)));
    }
  }

  private void nodeChanged(@Nullable Node before, @Nullable Node after) {
    if (before != null
        && after != null
        && before.getMetadata().getLabelsMap().equals(after.getMetadata().getLabelsMap())
        && before.getSpec().getTaintsList().equals(after.getSpec().getTaintsList())) {
      return;
    }
    String name = requireNonNull(after == null ? before : after).getMetadata().getName();
    tracked.values().forEach(state -> state.changed.add(name));
    sets.all().forEach(set -> queue.add(ObjectMetas.key(set)));
  }

  private Future<?> pass(DaemonSet set) {
    if (set.getMetadata().hasDeletionTimestamp()) {
      return Future.succeededFuture();
    }
    Tracked state = tracked.computeIfAbsent(set.getMetadata().getUid(), uid -> new Tracked());
    return pods.claim(set)
        .compose(claimed -> census(set, state))
        .compose(
            census -> {
              recount(state, census);
              Census.Plan plan = census.plan(pod -> mayDelete(set, state, pod));
              plan.delete().stream()
                  .filter(Pods::finished)
                  .forEach(pod -> announceEnded(set, state, pod));
              Future<?> done =
                  Future.join(
                      podWriter.create(
                          set.getMetadata(),
                          Lists.transform(plan.createOn(), census.rollout()::podFor)),
                      podWriter.delete(set.getMetadata(), plan.delete()));
              return done.transform(
                      result -> {
                        recount(state, census);
                        return writer.status(
                            Kinds.DAEMON_SET,
                            set,
                            set.toBuilder()
                                .setStatus(
                                    census
                                        .status(set.getStatus())
                                        .setObservedGeneration(set.getMetadata().getGeneration()))
                                .build());
                      })
                  .compose(written -> done)
                  .compose(succeeded -> trimHistory(set));
            });
  }

  /** A new spec starts a new census, in which every node has to be looked at. */
  private Future<Census> census(DaemonSet set, Tracked state) {
    Census known = state.census;
    if (known != null
        && known.rollout().set().getMetadata().getGeneration() == set.getMetadata().getGeneration()
        && !revisions.of(set).isEmpty()) {
      return Future.succeededFuture(known);
    }
    return revisions
        .current(set, set.getSpec().getTemplate())
        .map(
            revision -> {
              nodes.all().forEach(node -> state.changed.add(node.getMetadata().getName()));
              pods.of(set).forEach(pod -> state.changed.add(DaemonPlacement.nodeOf(pod)));
              state.census =
                  new Census(
                      Rollout.of(
                          set,
                          revision.getMetadata().getLabelsOrDefault(Revisions.HASH_LABEL, "")));
              return state.census;
            });
  }

  private void recount(Tracked state, Census census) {
    DaemonSet set = census.rollout().set();
    Instant now = writer.now();
    state.rechecks.forEach(
        (node, time) -> {
          if (!time.isAfter(now)) {
            state.changed.add(node);
          }
        });
    for (String node : state.changed) {
      Slot slot =
          Slot.of(
              census.rollout(),
              nodes.get(node),
              podsBySlot.get(set.getMetadata().getUid() + "/" + node),
              now);
      census.put(node, slot);
      state.rechecks.compute(node, (name, old) -> slot.recheckAt().orElse(null));
    }
    state.changed.clear();
    state.rechecks.values().stream()
        .min(Comparator.naturalOrder())
        .ifPresent(time -> queue.addAt(ObjectMetas.key(set), time));
  }

  private boolean mayDelete(DaemonSet set, Tracked state, Pod pod) {
    Instant allowed = state.backoff.allowedAt(DaemonPlacement.nodeOf(pod));
    boolean held = pod.getStatus().getPhase().equals("Failed") && allowed.isAfter(writer.now());
    if (held) {
      queue.addAt(ObjectMetas.key(set), allowed);
    }
    return !held;
  }

  private void announceEnded(DaemonSet set, Tracked state, Pod pod) {
    String node = DaemonPlacement.nodeOf(pod);
    String which = " daemon pod " + ObjectMetas.key(pod) + " on node " + node;
    if (pod.getStatus().getPhase().equals("Failed")) {
      state.backoff.failed(node, writer.now());
      writer.warning(
          Kinds.DAEMON_SET,
          set.getMetadata(),
          "FailedDaemonPod",
          "Found failed" + which + ", will try to kill it");
    } else {
      writer.normal(
          Kinds.DAEMON_SET,
          set.getMetadata(),
          "SucceededDaemonPod",
          "Found succeeded" + which + ", will try to delete it");
    }
  }

  private Future<Void> trimHistory(DaemonSet set) {
    return revisions.trim(
        set,
        set.getSpec().getRevisionHistoryLimit(),
        revision -> {
          String hash = revision.getMetadata().getLabelsOrDefault(Revisions.HASH_LABEL, "");
          return pods.of(set).stream()
              .anyMatch(
                  pod -> hash.equals(pod.getMetadata().getLabelsMap().get(Revisions.HASH_LABEL)));
        });
  }
}
