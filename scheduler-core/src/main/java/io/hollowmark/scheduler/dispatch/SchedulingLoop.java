package io.hollowmark.scheduler.dispatch;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Sets;
import com.google.protobuf.Message;
import io.hollowmark.client.ApiException;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.runtime.Backoff;
import io.hollowmark.runtime.loop.Cancellable;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Loop;
import io.hollowmark.scheduler.cycle.ScheduleResult;
import io.hollowmark.scheduler.cycle.SchedulingCycle;
import io.hollowmark.scheduler.dispatch.ApiDispatcher.SchedulingFailure;
import io.hollowmark.scheduler.dispatch.SchedulingQueue.QueueingHint;
import io.hollowmark.scheduler.plugin.Change;
import io.hollowmark.scheduler.plugin.NodeView;
import io.hollowmark.scheduler.plugin.Observer;
import io.hollowmark.scheduler.plugin.PodView;
import io.hollowmark.scheduler.plugin.PreEnqueue;
import io.hollowmark.scheduler.profile.EnabledPlugin;
import io.hollowmark.scheduler.profile.PluginFailure;
import io.hollowmark.scheduler.profile.Profile;
import io.hollowmark.scheduler.profile.ProfileSettings;
import io.hollowmark.scheduler.state.CachedNode;
import io.hollowmark.scheduler.state.PendingPod;
import io.hollowmark.scheduler.state.SchedulerCache;
import io.hollowmark.scheduler.state.WatchedKind;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntSupplier;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The scheduler without its I/O: hears of pods, takes them from the queue in turn, and sees each
 * through to its binding.
 *
 * <p>A pod takes up room from the moment that its node is chosen until it is known to be unbound or
 * gone, so no node is overcommitted however late the watch is. It works in short turns, since it
 * shares its loop. Confined to that loop.
 */
public final class SchedulingLoop {
  private static final Logger LOG = LoggerFactory.getLogger(SchedulingLoop.class);

  /** How many pods are tried before the loop gets to its other work. */
  private static final int ATTEMPTS_PER_TURN = 16;

  /** More would only queue at the server, and the nodes' requests for those pods behind them. */
  private static final int MAX_BINDINGS = 128;

  private static final Duration FLUSH_PERIOD = Duration.ofSeconds(30);

  /**
   * An idle scheduler cuts back-offs short, but at this pace, so that hopeless pods cannot fill the
   * loop.
   */
  private static final Duration EARLY_PACE = Duration.ofMillis(10);

  private static final QueueingHint ANY_NODE =
      change -> change instanceof Change.NodeChanged ? Optional.of(pod -> true) : Optional.empty();

  private final Loop loop;
  private final ApiDispatcher apiDispatcher;
  private final SchedulerCache cluster = new SchedulerCache(this::changed);
  private final Map<Kind<?>, WatchedKind<?>> watched = new LinkedHashMap<>();
  private final Map<String, ProfileHandle> handles = new LinkedHashMap<>();
  private final Map<String, Profile> profiles = new LinkedHashMap<>();
  private final Map<String, QueuedPod> queuedPods = new LinkedHashMap<>();
  private final Map<String, Future<Void>> lastOrderedBinding = new LinkedHashMap<>();
  private final QueueingHint roomOnNominatedNode = this::helpedOnNominatedNode;
  private final SchedulingQueue queue;
  private final SchedulingCycle cycle;
  private final EarliestTimer turns;
  private Cancellable flushes = Cancellable.NOTHING;
  private boolean running;
  private int bindings;

  public SchedulingLoop(
      Loop loop,
      ApiDispatcher apiDispatcher,
      List<ProfileSettings> settings,
      Backoff backoff,
      RandomGenerator random) {
    this.loop = loop;
    this.apiDispatcher = apiDispatcher;
    queue = new SchedulingQueue(loop::nanos, backoff);
    cycle = new SchedulingCycle(cluster, random);
    turns = new EarliestTimer(loop, this::takeTurn);
    for (ProfileSettings each : settings) {
      ProfileHandle handle = new ProfileHandle(each.name(), this, loop, apiDispatcher, random);
      profiles.put(each.name(), each.build(handle));
      handle
          .seal()
          .onSuccess(
              listed ->
                  List.copyOf(queuedPods.values()).stream()
                      .filter(queued -> queued.profile.name().equals(each.name()))
                      .forEach(this::enqueue));
      handles.put(each.name(), handle);
    }
  }

  public SchedulerCache cluster() {
    return cluster;
  }

  public List<Profile> profiles() {
    return List.copyOf(profiles.values());
  }

  /**
   * The kinds that plugins watch. A profile's pods wait until each of its kinds has been listed.
   */
  public Collection<WatchedKind<?>> watched() {
    return Collections.unmodifiableCollection(watched.values());
  }

  /**
   * Counts the waiting pods by upstream's name for their queue. The counts may be read, a little
   * stale, from any thread.
   */
  public Map<String, IntSupplier> pending() {
    return ImmutableMap.of(
        "active",
        queue::activeCount,
        "backoff",
        queue::backoffCount,
        "unschedulable",
        queue::unschedulableCount);
  }

  /** Call it once every node and pod has been heard of. */
  public void start() {
    running = true;
    flushes = loop.every(FLUSH_PERIOD, () -> queue.unschedulableTooLong().forEach(this::enqueue));
    planTurn();
  }

  public void stop() {
    running = false;
    flushes.cancel();
    turns.cancel();
  }

  /** These are all the nodes now. */
  public void replaceNodes(List<Node> nodes) {
    Set<String> names =
        nodes.stream().map(node -> node.getMetadata().getName()).collect(toImmutableSet());
    cluster.nodes().stream()
        .map(NodeView::name)
        .filter(name -> !names.contains(name))
        .forEach(cluster::removeNode);
    nodes.forEach(cluster::putNode);
  }

  /** These are all the pods now. */
  public void replacePods(List<Pod> pods) {
    Set<String> gone = new LinkedHashSet<>(Sets.union(queuedPods.keySet(), cluster.placedUids()));
    pods.forEach(pod -> gone.remove(pod.getMetadata().getUid()));
    gone.forEach(this::removePod);
    pods.forEach(this::putPod);
  }

  public void putPod(Pod pod) {
    String uid = pod.getMetadata().getUid();
    QueuedPod queued = queuedPods.get(uid);
    Profile profile = profiles.get(pod.getSpec().getSchedulerName());
    if (Pods.finished(pod)) {
      removePod(uid);
    } else if (!pod.getSpec().getNodeName().isEmpty()) {
      cluster.putBound(pod);
      close(uid);
    } else if (queued != null) {
      update(queued, pod);
    } else if (profile != null) {
      open(new QueuedPod(profile, new PendingPod(pod)));
    }
  }

  public void removePod(String uid) {
    close(uid);
    cluster.removePod(uid);
  }

  @SuppressWarnings("unchecked") // Each is filed under its own kind.
  <T extends Message> WatchedKind<T> watch(Kind<T> kind) {
    return (WatchedKind<T>)
        watched.computeIfAbsent(kind, unused -> new WatchedKind<>(kind, this::changed));
  }

  void retry(String uid) {
    QueuedPod queued = queuedPods.get(uid);
    if (queued != null && queued.bindingCycle == null && !queue.delayed(queued)) {
      enqueue(queued);
    }
  }

  /** A victim that only waits for its permit goes back to the queue, and need not be deleted. */
  boolean rejectWaitingPod(PodView victim) {
    QueuedPod queued = queuedPods.get(victim.uid());
    BindingCycle bindingCycle = queued == null ? null : queued.bindingCycle;
    return bindingCycle != null && bindingCycle.refuse("preempted");
  }

  private void open(QueuedPod queued) {
    queuedPods.put(queued.pod.uid(), queued);
    nominate(queued, queued.pod.pod().getStatus().getNominatedNodeName());
    enqueue(queued);
  }

  private void update(QueuedPod queued, Pod current) {
    Pod before = queued.pod.pod();
    queued.pod = new PendingPod(current);
    if (queued.bindingCycle != null) {
      return;
    }
    if (queued.lastFailure != null) {
      apiDispatcher.updateCondition(queued.pod, queued.lastFailure);
    }
    boolean differs =
        !before.getSpec().equals(current.getSpec())
            || !before.getMetadata().getLabelsMap().equals(current.getMetadata().getLabelsMap())
            || !before
                .getMetadata()
                .getAnnotationsMap()
                .equals(current.getMetadata().getAnnotationsMap())
            || Pods.terminating(current);
    if (differs) {
      nominate(queued, nominationOf(queued));
      retry(queued.pod.uid());
    }
  }

  private void close(String uid) {
    QueuedPod queued = queuedPods.remove(uid);
    if (queued != null) {
      queue.remove(queued);
      apiDispatcher.forget(queued.pod);
      nominate(queued, "");
      if (queued.bindingCycle != null) {
        queued.bindingCycle.abandon();
      }
    }
  }

  private void enqueue(QueuedPod queued) {
    queue.remove(queued);
    if (queued.pod.terminating()) {
      nominate(queued, "");
    } else if (requireNonNull(handles.get(queued.profile.name())).ready()) {
      try {
        admit(queued);
      } catch (PluginFailure failure) {
        failWith(queued, failure);
      }
      planTurn();
    }
  }

  private void admit(QueuedPod queued) {
    for (EnabledPlugin<PreEnqueue> gate : queued.profile.preEnqueue()) {
      if (!gate.call(plugin -> plugin.admits(queued.pod))) {
        queue.markUnschedulable(queued, List.of(new PluginQueueingHint(gate.plugin())));
        return;
      }
    }
    queue.add(queued, queued.profile.queueSort().call(plugin -> plugin.sortKey(queued.pod)));
  }

  private void planTurn() {
    if (!running || bindings >= MAX_BINDINGS) {
      return;
    }
    if (queue.activeCount() > 0) {
      turns.within(Duration.ZERO);
    } else if (queue.earlyCount() > 0) {
      turns.within(EARLY_PACE);
    } else {
      queue.nextErrorDue().ifPresent(turns::within);
    }
  }

  private void takeTurn() {
    try {

      queue.takeDue().forEach(this::enqueue);
      QueuedPod next = queue.activeCount() > 0 ? queue.pollActive() : queue.pollBackoff();
      for (int attempts = 1; next != null; attempts++) {
        attempt(next);
        next = bindings < MAX_BINDINGS && attempts < ATTEMPTS_PER_TURN ? queue.pollActive() : null;
      }
    } finally {
      planTurn();
    }
  }

  private void attempt(QueuedPod queued) {
    ScheduleResult decision;
    try {
      decision = cycle.decide(queued.profile, queued.pod);
    } catch (RuntimeException failure) {
      failWith(queued, failure);
      return;
    }
    if (decision instanceof ScheduleResult.Chosen chosen) {
      place(queued, chosen);
    } else if (decision instanceof ScheduleResult.Unschedulable unschedulable) {
      markUnschedulable(queued, unschedulable);
    }
  }

  private void markUnschedulable(QueuedPod queued, ScheduleResult.Unschedulable decision) {
    nominate(queued, decision.nominatedNode());
    List<QueueingHint> hints = new ArrayList<>();
    decision.rejectors().forEach(rejector -> hints.add(new PluginQueueingHint(rejector.plugin())));
    if (hints.isEmpty()) {
      hints.add(ANY_NODE);
    }
    cluster
        .nomination(queued.pod.uid())
        .ifPresent(
            node -> {
              hints.add(roomOnNominatedNode);
              node.nominated().stream()
                  .filter(rival -> rival.priority() < queued.pod.priority())
                  .forEach(this::displace);
            });
    report(queued, SchedulingFailure.UNSCHEDULABLE, decision.message());
    queue.markUnschedulable(queued, hints);
  }

  /** Takes a nomination away in favour of a more important pod. */
  private void displace(PodView rival) {
    QueuedPod queued = requireNonNull(queuedPods.get(rival.uid()));
    cluster.dropNomination(rival.uid());
    if (queued.lastFailure != null) {
      queued.lastFailure = queued.lastFailure.withoutNomination();
      apiDispatcher.updateCondition(queued.pod, queued.lastFailure);
    }
    retry(rival.uid());
  }

  private void place(QueuedPod queued, ScheduleResult.Chosen chosen) {
    PendingPod pod = queued.pod;
    String node = chosen.node().name();
    BindingCycle bindingCycle = new BindingCycle(loop, queued.profile, pod, node);
    queued.bindingCycle = bindingCycle;
    apiDispatcher.forget(pod);
    cluster.assume(pod, node);
    nominate(queued, "");
    bindingCycle
        .permit()
        .compose(permitted -> bind(bindingCycle, node, chosen.inOrder()))
        .onComplete(
            bound -> apiDispatcher.scheduled(queued.profile.name(), pod, node),
            failure -> {
              bindingCycle.unreserve();
              if (queuedPods.containsKey(pod.uid())) {
                queued.bindingCycle = null;
                cluster.removePod(pod.uid());
                failWith(queued, failure);
                planTurn();
              }
            });
  }

  private Future<Void> bind(BindingCycle bindingCycle, String node, boolean inOrder) {
    bindings++;
    Future<Void> earlier = inOrder ? lastOrderedBinding.get(node) : null;
    Future<Void> binding =
        earlier == null ? bindingCycle.bind() : earlier.transform(ended -> bindingCycle.bind());
    if (inOrder) {
      lastOrderedBinding.put(node, binding);
    }
    return binding.andThen(
        ended -> {
          lastOrderedBinding.remove(node, binding);
          bindings--;
          planTurn();
        });
  }

  private void failWith(QueuedPod queued, Throwable failure) {
    boolean refused = failure instanceof BindingCycle.Rejection;
    if (!refused && queued.failures == 0 && !(failure.getCause() instanceof ApiException)) {
      LOG.warn("cannot schedule {}: {}", queued.pod, failure.getMessage());
    }
    LOG.debug("the attempt of {} failed", queued.pod, failure);
    report(
        queued,
        refused ? SchedulingFailure.UNSCHEDULABLE : SchedulingFailure.ERROR,
        requireNonNullElse(failure.getMessage(), failure.toString()));
    queue.delay(queued);
  }

  private void report(QueuedPod queued, String reason, String message) {
    queue.countFailure(queued);
    queued.lastFailure = new SchedulingFailure(reason, message, nominationOf(queued));
    apiDispatcher.failed(queued.profile.name(), queued.pod, queued.lastFailure);
  }

  private String nominationOf(QueuedPod queued) {
    return cluster.nomination(queued.pod.uid()).map(NodeView::name).orElse("");
  }

  /**
   * Moves a pod's nomination, or drops it if the name is empty. The room that it leaves may help
   * other pods.
   */
  private void nominate(QueuedPod queued, String node) {
    Optional<CachedNode> left =
        cluster.nomination(queued.pod.uid()).filter(before -> !before.name().equals(node));
    cluster.dropNomination(queued.pod.uid());
    if (!node.isEmpty()) {
      cluster.nominate(queued.pod, node);
    }
    left.ifPresent(
        before -> queue.helpedBy(new Change.PodRemoved(queued.pod, before)).forEach(this::enqueue));
  }

  private Optional<Predicate<PodView>> helpedOnNominatedNode(Change change) {
    String node =
        change instanceof Change.PodRemoved removed
            ? removed.node().name()
            : change instanceof Change.NodeRemoved removed
                ? removed.node().getMetadata().getName()
                : "";
    return node.isEmpty()
        ? Optional.empty()
        : Optional.of(
            pod ->
                cluster
                    .nomination(pod.uid())
                    .filter(nominated -> nominated.name().equals(node))
                    .isPresent());
  }

  private void changed(Change change) {
    for (Profile profile : profiles.values()) {
      for (EnabledPlugin<Observer> observer : profile.observers()) {
        try {
          observer.call(
              plugin -> {
                plugin.observe(change);
                return true;
              });
        } catch (PluginFailure failure) {
          LOG.warn("{}", failure.getMessage());
        }
      }
    }
    queue.helpedBy(change).forEach(this::enqueue);
  }
}
