package io.hollowmark.controllers.daemonset;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import com.google.common.collect.TreeMultimap;
import io.hollowmark.client.informer.Informer;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.controllers.ownership.ControllerHistory;
import io.hollowmark.controllers.ownership.ControllerRefManager;
import io.hollowmark.controllers.ownership.PodControl;
import io.hollowmark.controllers.queue.ControllerClient;
import io.hollowmark.controllers.queue.QueueOptions;
import io.hollowmark.controllers.queue.Reconciler;
import io.hollowmark.controllers.queue.WorkQueue;
import io.hollowmark.controllers.queue.WorkQueues;
import io.hollowmark.k8s.apps.v1.DaemonSet;
import io.hollowmark.k8s.apps.v1.DaemonSetStatus;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.meta.v1.OwnerReference;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.placement.DaemonPlacement;
import io.hollowmark.kube.select.Selector;
import io.hollowmark.runtime.loop.Future;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Carries out DaemonSet plans. A reconcile looks only at the nodes where something has changed. */
public final class DaemonSetController implements Reconciler<DaemonSet> {
  private static final QueueOptions QUEUE = QueueOptions.of("daemonset", 2);

  /** What is remembered of one DaemonSet between reconciles. */
  private static final class SyncState {
    Set<String> changed = new LinkedHashSet<>();

    /** The nodes by the time at which a Ready pod there becomes available. */
    final TreeMultimap<Instant, String> rechecks = TreeMultimap.create();

    final FailedPodBackoff backoff = new FailedPodBackoff();
    @Nullable DaemonNodes daemonNodes;
  }

  private final ControllerClient client;
  private final PodControl podControl;
  private final Informer<DaemonSet> sets;
  private final Informer<Node> nodes;
  private final ControllerRefManager<DaemonSet, Pod> pods;
  private final Informer.Index<Pod> podsByOwnerAndNode;
  private final ControllerHistory<DaemonSet> revisions;
  private final WorkQueue queue;
  private final Map<String, SyncState> syncStates = new LinkedHashMap<>();

  public DaemonSetController(
      InformerFactory informers, WorkQueues queues, ControllerClient client) {
    this.client = client;

    sets = informers.of(Kinds.DAEMON_SET);
    nodes = informers.of(Kinds.NODE);
    Function<DaemonSet, Selector> selector = set -> Selector.of(set.getSpec().getSelector());
    pods = new ControllerRefManager<>(Kinds.DAEMON_SET, Kinds.POD, selector, informers, client);
    revisions =
        new ControllerHistory<>(
            Kinds.DAEMON_SET, selector, ControllerHistory.HASH_LABEL, informers, client);
    podsByOwnerAndNode =
        informers
            .of(Kinds.POD)
            .index(
                pod ->
                    ownerUid(pod).map(uid -> uid + "/" + DaemonPlacement.nodeOf(pod)).orElse(""));
    queue = queues.forEach(QUEUE, sets, this);
    podControl = new PodControl(Kinds.DAEMON_SET, client, queue);
    pods.onChange(queue::add);
    revisions.onChange(queue::add);
    sets.listen(
        (before, after) -> {
          if (after == null) {
            syncStates.remove(requireNonNull(before).getMetadata().getUid());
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
          .map(syncStates::get)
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
    syncStates.values().forEach(state -> state.changed.add(name));
    sets.all().forEach(set -> queue.add(ObjectMetas.key(set)));
  }

  @Override
  public Future<?> reconcile(DaemonSet set) {
    if (set.getMetadata().hasDeletionTimestamp()) {
      return Future.succeededFuture();
    }
    SyncState state =
        syncStates.computeIfAbsent(set.getMetadata().getUid(), uid -> new SyncState());
    return pods.claim(set)
        .compose(claimed -> nodesOf(set, state))
        .compose(
            daemonNodes -> {
              recount(state, daemonNodes);
              DaemonNodes.Plan plan = daemonNodes.plan(pod -> mayDelete(set, state, pod));
              plan.delete().stream()
                  .filter(Pods::finished)
                  .forEach(pod -> recordEnded(set, state, pod));
              Future<Void> created =
                  podControl.create(
                      set.getMetadata(),
                      Lists.transform(plan.createOn(), daemonNodes.revision()::podFor));
              Future<Void> done =
                  created
                      .transform(result -> podControl.delete(set.getMetadata(), plan.delete()))
                      .compose(deleted -> created);
              return done.transform(result -> updateStatus(set, state, daemonNodes))
                  .compose(written -> done)
                  .compose(succeeded -> trimHistory(set));
            });
  }

  /**
   * Upstream looks again a whole {@code minReadySeconds} later, and not when the next pod becomes
   * available. It waits a second longer for a surged pod, which the status does not count.
   */
  private Future<?> updateStatus(DaemonSet set, SyncState state, DaemonNodes daemonNodes) {
    recount(state, daemonNodes);
    DaemonSetStatus status =
        daemonNodes
            .status(set.getStatus())
            .setObservedGeneration(set.getMetadata().getGeneration())
            .build();
    if (!state.rechecks.isEmpty()) {
      queue.addAfter(
          ObjectMetas.key(set),
          Duration.ofSeconds(
              set.getSpec().getMinReadySeconds()
                  + (status.getNumberReady() == status.getNumberAvailable() ? 1L : 0L)));
    }
    return client.statusWithRetry(
        Kinds.DAEMON_SET, set, latest -> latest.toBuilder().setStatus(status).build());
  }

  /** After a change of the spec, every node has to be looked at again. */
  private Future<DaemonNodes> nodesOf(DaemonSet set, SyncState state) {
    DaemonNodes known = state.daemonNodes;
    if (known != null
        && known.revision().set().getMetadata().getGeneration() == set.getMetadata().getGeneration()
        && !revisions.of(set).isEmpty()) {
      return Future.succeededFuture(known);
    }
    return revisions
        .current(set, set.getSpec().getTemplate())
        .map(
            revision -> {
              nodes.all().forEach(node -> state.changed.add(node.getMetadata().getName()));
              pods.of(set).forEach(pod -> state.changed.add(DaemonPlacement.nodeOf(pod)));
              state.daemonNodes =
                  new DaemonNodes(
                      DaemonSetRevision.of(
                          set,
                          revision
                              .getMetadata()
                              .getLabelsOrDefault(ControllerHistory.HASH_LABEL, "")));
              return state.daemonNodes;
            });
  }

  private void recount(SyncState state, DaemonNodes daemonNodes) {
    DaemonSet set = daemonNodes.revision().set();
    Instant now = client.now();
    SortedMap<Instant, Collection<String>> due = state.rechecks.asMap().headMap(now, true);
    due.values().forEach(state.changed::addAll);
    due.clear();
    for (String node : state.changed) {
      DaemonNode daemonNode =
          DaemonNode.of(
              daemonNodes.revision(),
              nodes.get(node),
              podsByOwnerAndNode.get(set.getMetadata().getUid() + "/" + node),
              now);
      daemonNodes.put(node, daemonNode);
      daemonNode.recheckAt().ifPresent(time -> state.rechecks.put(time, node));
    }
    // Clearing a set would cost as much as its largest size.
    if (!state.changed.isEmpty()) {
      state.changed = new LinkedHashSet<>();
    }
  }

  private boolean mayDelete(DaemonSet set, SyncState state, Pod pod) {
    Instant allowed = state.backoff.allowedAt(DaemonPlacement.nodeOf(pod));
    boolean held = pod.getStatus().getPhase().equals("Failed") && allowed.isAfter(client.now());
    if (held) {
      queue.addAt(ObjectMetas.key(set), allowed);
    }
    return !held;
  }

  private void recordEnded(DaemonSet set, SyncState state, Pod pod) {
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
