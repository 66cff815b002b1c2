package io.hollowmark.controllers.daemonset;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import io.hollowmark.client.informer.Informer;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.controllers.ownership.ControllerHistory;
import io.hollowmark.controllers.ownership.ControllerRefManager;
import io.hollowmark.controllers.ownership.PodControl;
import io.hollowmark.controllers.queue.ControllerClient;
import io.hollowmark.controllers.queue.WorkQueue;
import io.hollowmark.controllers.queue.WorkQueues;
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
  /** What is remembered of one DaemonSet between reconciles. */
  private static final class Tracked {
    final Set<String> changed = new LinkedHashSet<>();
    final Map<String, Instant> rechecks = new LinkedHashMap<>();
    final FailedPodBackoff backoff = new FailedPodBackoff();
    @Nullable DaemonNodes census;
  }

  private final ControllerClient client;
  private final PodControl podControl;
  private final Informer<DaemonSet> sets;
  private final Informer<Node> nodes;
  private final ControllerRefManager<DaemonSet, Pod> pods;
  private final Informer.Index<Pod> podsBySlot;
  private final ControllerHistory<DaemonSet> revisions;
  private final WorkQueue queue;
  private final Map<String, Tracked> tracked = new LinkedHashMap<>();

  public DaemonSetController(
      InformerFactory informers, WorkQueues queues, ControllerClient client) {
    this.client = client;
    podControl = new PodControl(Kinds.DAEMON_SET, client);
    sets = informers.of(Kinds.DAEMON_SET);
    nodes = informers.of(Kinds.NODE);
    Function<DaemonSet, Selector> selector = set -> Selector.of(set.getSpec().getSelector());
    pods = new ControllerRefManager<>(Kinds.DAEMON_SET, Kinds.POD, selector, informers, client);
    revisions =
        new ControllerHistory<>(
            Kinds.DAEMON_SET, selector, ControllerHistory.HASH_LABEL, informers, client);
    podsBySlot =
        informers
            .of(Kinds.POD)
            .index(
                pod ->
                    ownerUid(pod).map(uid -> uid + "/" + DaemonPlacement.nodeOf(pod)).orElse(""));
    queue = queues.forEach("daemonset", sets, this::reconcile);
    pods.enqueueOwners(queue);
    revisions.enqueueOwners(queue);
    sets.listen(
        (before, after) -> {
          if (after == null) {
            tracked.remove(requireNonNull(before).getMetadata().getUid());
          }
        });
    informers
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

  private Future<?> reconcile(DaemonSet set) {
    if (set.getMetadata().hasDeletionTimestamp()) {
      return Future.succeededFuture();
    }
    Tracked state = tracked.computeIfAbsent(set.getMetadata().getUid(), uid -> new Tracked());
    return pods.claim(set)
        .compose(claimed -> census(set, state))
        .compose(
            census -> {
              recount(state, census);
              DaemonNodes.Plan plan = census.plan(pod -> mayDelete(set, state, pod));
              plan.delete().stream()
                  .filter(Pods::finished)
                  .forEach(pod -> announceEnded(set, state, pod));
              Future<?> done =
                  Future.join(
                      podControl.create(
                          set.getMetadata(),
                          Lists.transform(plan.createOn(), census.rollout()::podFor)),
                      podControl.delete(set.getMetadata(), plan.delete()));
              return done.transform(
                      result -> {
                        recount(state, census);
                        return client.status(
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
  private Future<DaemonNodes> census(DaemonSet set, Tracked state) {
    DaemonNodes known = state.census;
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
                  new DaemonNodes(
                      DaemonSetRevision.of(
                          set,
                          revision
                              .getMetadata()
                              .getLabelsOrDefault(ControllerHistory.HASH_LABEL, "")));
              return state.census;
            });
  }

  private void recount(Tracked state, DaemonNodes census) {
    DaemonSet set = census.rollout().set();
    Instant now = client.now();
    state.rechecks.forEach(
        (node, time) -> {
          if (!time.isAfter(now)) {
            state.changed.add(node);
          }
        });
    for (String node : state.changed) {
      DaemonNode slot =
          DaemonNode.of(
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
    boolean held = pod.getStatus().getPhase().equals("Failed") && allowed.isAfter(client.now());
    if (held) {
      queue.addAt(ObjectMetas.key(set), allowed);
    }
    return !held;
  }

  private void announceEnded(DaemonSet set, Tracked state, Pod pod) {
    String node = DaemonPlacement.nodeOf(pod);
    String which = " daemon pod " + ObjectMetas.key(pod) + " on node " + node;
    if (pod.getStatus().getPhase().equals("Failed")) {
      state.backoff.failed(node, client.now());
      client.warning(
          Kinds.DAEMON_SET,
          set.getMetadata(),
          "FailedDaemonPod",
          "Found failed" + which + ", will try to kill it");
    } else {
      client.normal(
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
          String hash = revision.getMetadata().getLabelsOrDefault(ControllerHistory.HASH_LABEL, "");
          return pods.of(set).stream()
              .anyMatch(
                  pod ->
                      hash.equals(
                          pod.getMetadata().getLabelsMap().get(ControllerHistory.HASH_LABEL)));
        });
  }
}
