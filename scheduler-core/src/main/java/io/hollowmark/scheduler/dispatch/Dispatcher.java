package io.hollowmark.scheduler.dispatch;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Sets;
import com.google.protobuf.Message;
import io.hollowmark.client.ApiException;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.runtime.Backoff;
import io.hollowmark.runtime.Cancellable;
import io.hollowmark.runtime.Future;
import io.hollowmark.runtime.Loop;
import io.hollowmark.scheduler.cycle.Cycle;
import io.hollowmark.scheduler.cycle.Decision;
import io.hollowmark.scheduler.dispatch.Outbox.Setback;
import io.hollowmark.scheduler.dispatch.SchedulingQueue.Hint;
import io.hollowmark.scheduler.plugin.Change;
import io.hollowmark.scheduler.plugin.NodeView;
import io.hollowmark.scheduler.plugin.Observer;
import io.hollowmark.scheduler.plugin.PodView;
import io.hollowmark.scheduler.plugin.PreEnqueue;
import io.hollowmark.scheduler.profile.Enabled;
import io.hollowmark.scheduler.profile.PluginFailure;
import io.hollowmark.scheduler.profile.Profile;
import io.hollowmark.scheduler.profile.ProfileSettings;
import io.hollowmark.scheduler.state.ClusterState;
import io.hollowmark.scheduler.state.NodeState;
import io.hollowmark.scheduler.state.WaitingPod;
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
public final class Dispatcher {
  private static final Logger LOG = LoggerFactory.getLogger(Dispatcher.class);
  private static final long TURN_NANOS = Duration.ofMillis(2).toNanos();

  /** More would only queue at the server, and the nodes' requests for those pods behind them. */
  private static final int MOST_BINDINGS = 128;

  private static final Duration SWEEP_PERIOD = Duration.ofSeconds(30);

  /**
   * An idle scheduler cuts back-offs short, but at this pace, so that hopeless pods cannot fill the
   * loop.
   */
  private static final Duration EARLY_PACE = Duration.ofMillis(10);

  private static final Hint ANY_NODE =
      change -> change instanceof Change.NodeChanged ? Optional.of(pod -> true) : Optional.empty();

  private final Loop loop;
  private final Outbox outbox;
  private final ClusterState cluster = new ClusterState(this::changed);
  private final Map<Kind<?>, WatchedKind<?>> watched = new LinkedHashMap<>();
  private final Map<String, ProfileHandle> handles = new LinkedHashMap<>();
  private final Map<String, Profile> profiles = new LinkedHashMap<>();
  private final Map<String, Ticket> tickets = new LinkedHashMap<>();
  private final Map<String, Future<Void>> lastOrderedBinding = new LinkedHashMap<>();
  private final Hint roomOnNominatedNode = this::helpedOnNominatedNode;
  private final SchedulingQueue queue;
  private final Cycle cycle;
  private final Alarm turns;
  private Cancellable sweeps = Cancellable.NOTHING;
  private boolean running;
  private int bindings;

  public Dispatcher(
      Loop loop,
      Outbox outbox,
      List<ProfileSettings> settings,
      Backoff backoff,
      RandomGenerator random) {
    this.loop = loop;
    this.outbox = outbox;
    queue = new SchedulingQueue(loop::nanos, backoff);
    cycle = new Cycle(cluster, random);
    turns = new Alarm(loop, this::takeTurn);
    for (ProfileSettings each : settings) {
      ProfileHandle handle = new ProfileHandle(each.name(), this, loop, outbox, random);
      profiles.put(each.name(), each.build(handle));
      handle
          .seal()
          .onSuccess(
              listed ->
                  List.copyOf(tickets.values()).stream()
                      .filter(ticket -> ticket.profile.name().equals(each.name()))
                      .forEach(this::enqueue));
      handles.put(each.name(), handle);
    }
  }

  public ClusterState cluster() {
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
        queue::parkedCount);
  }

  /** Call it once every node and pod has been heard of. */
  public void start() {
    running = true;
    sweeps = loop.every(SWEEP_PERIOD, () -> queue.parkedTooLong().forEach(this::enqueue));
    planTurn();
  }

  public void stop() {
    running = false;
    sweeps.cancel();
    turns.cancel();
  }

  /** These are all the nodes now. */
  public void replaceNodes(List<Node> nodes) {
    Set<String> names = nodes.stream().map(node -> node.getMetadata().getName()).collect(toSet());
    cluster.nodes().stream()
        .map(NodeView::name)
        .filter(name -> !names.contains(name))
        .forEach(cluster::removeNode);
    nodes.forEach(cluster::putNode);
  }

  /** These are all the pods now. */
  public void replacePods(List<Pod> pods) {
    Set<String> gone = new LinkedHashSet<>(Sets.union(tickets.keySet(), cluster.placedUids()));
    pods.forEach(pod -> gone.remove(pod.getMetadata().getUid()));
    gone.forEach(this::removePod);
    pods.forEach(this::putPod);
  }

  public void putPod(Pod pod) {
    String uid = pod.getMetadata().getUid();
    Ticket ticket = tickets.get(uid);
    Profile profile = profiles.get(pod.getSpec().getSchedulerName());
    if (Pods.finished(pod)) {
      removePod(uid);
    } else if (!pod.getSpec().getNodeName().isEmpty()) {
      cluster.putBound(pod);
      close(uid);
    } else if (ticket != null) {
      update(ticket, pod);
    } else if (profile != null) {
      open(new Ticket(profile, new WaitingPod(pod)));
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
    Ticket ticket = tickets.get(uid);
    if (ticket != null && ticket.placement == null && !queue.delayed(ticket)) {
      enqueue(ticket);
    }
  }

  /** A victim that only waits for its permit goes back to the queue, and need not be deleted. */
  boolean sendBack(PodView victim) {
    Ticket ticket = tickets.get(victim.uid());
    Placement placement = ticket == null ? null : ticket.placement;
    return placement != null && placement.refuse("preempted");
  }

  private void open(Ticket ticket) {
    tickets.put(ticket.pod.uid(), ticket);
    nominate(ticket, ticket.pod.pod().getStatus().getNominatedNodeName());
    enqueue(ticket);
  }

  private void update(Ticket ticket, Pod current) {
    Pod before = ticket.pod.pod();
    ticket.pod = new WaitingPod(current);
    if (ticket.placement != null) {
      return;
    }
    if (ticket.setback != null) {
      outbox.restate(ticket.pod, ticket.setback);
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
      nominate(ticket, nominationOf(ticket));
      retry(ticket.pod.uid());
    }
  }

  private void close(String uid) {
    Ticket ticket = tickets.remove(uid);
    if (ticket != null) {
      queue.remove(ticket);
      outbox.forget(ticket.pod);
      nominate(ticket, "");
      if (ticket.placement != null) {
        ticket.placement.abandon();
      }
    }
  }

  private void enqueue(Ticket ticket) {
    queue.remove(ticket);
    if (ticket.pod.terminating()) {
      nominate(ticket, "");
    } else if (requireNonNull(handles.get(ticket.profile.name())).ready()) {
      try {
        admit(ticket);
      } catch (PluginFailure failure) {
        failWith(ticket, failure);
      }
      planTurn();
    }
  }

  private void admit(Ticket ticket) {
    for (Enabled<PreEnqueue> gate : ticket.profile.preEnqueue()) {
      if (!gate.call(plugin -> plugin.admits(ticket.pod))) {
        queue.park(ticket, List.of(new PluginHint(gate.plugin())));
        return;
      }
    }
    queue.add(ticket, ticket.profile.queueSort().call(plugin -> plugin.sortKey(ticket.pod)));
  }

  private void planTurn() {
    if (!running || bindings >= MOST_BINDINGS) {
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
      long start = loop.nanos();
      queue.takeDue().forEach(this::enqueue);
      Ticket next = queue.activeCount() > 0 ? queue.pollActive() : queue.pollEarly();
      while (next != null) {
        attempt(next);
        next =
            bindings < MOST_BINDINGS && loop.nanos() - start < TURN_NANOS
                ? queue.pollActive()
                : null;
      }
    } finally {
      planTurn();
    }
  }

  private void attempt(Ticket ticket) {
    Decision decision;
    try {
      decision = cycle.decide(ticket.profile, ticket.pod);
    } catch (RuntimeException failure) {
      failWith(ticket, failure);
      return;
    }
    if (decision instanceof Decision.Chosen chosen) {
      place(ticket, chosen);
    } else if (decision instanceof Decision.Unschedulable unschedulable) {
      park(ticket, unschedulable);
    }
  }

  private void park(Ticket ticket, Decision.Unschedulable decision) {
    nominate(ticket, decision.nominatedNode());
    List<Hint> hints = new ArrayList<>();
    decision.rejectors().forEach(rejector -> hints.add(new PluginHint(rejector.plugin())));
    if (hints.isEmpty()) {
      hints.add(ANY_NODE);
    }
    cluster
        .nomination(ticket.pod.uid())
        .ifPresent(
            node -> {
              hints.add(roomOnNominatedNode);
              node.nominated().stream()
                  .filter(rival -> rival.priority() < ticket.pod.priority())
                  .forEach(this::displace);
            });
    report(ticket, Setback.UNSCHEDULABLE, decision.message());
    queue.park(ticket, hints);
  }

  /** Takes a nomination away in favour of a more important pod. */
  private void displace(PodView rival) {
    Ticket ticket = requireNonNull(tickets.get(rival.uid()));
    cluster.dropNomination(rival.uid());
    if (ticket.setback != null) {
      ticket.setback = ticket.setback.withoutNomination();
      outbox.restate(ticket.pod, ticket.setback);
    }
    retry(rival.uid());
  }

  private void place(Ticket ticket, Decision.Chosen chosen) {
    WaitingPod pod = ticket.pod;
    String node = chosen.node().name();
    Placement placement = new Placement(loop, ticket.profile, pod, node);
    ticket.placement = placement;
    outbox.forget(pod);
    cluster.assume(pod, node);
    nominate(ticket, "");
    placement
        .permit()
        .compose(permitted -> bind(placement, node, chosen.inOrder()))
        .onComplete(
            bound -> outbox.scheduled(ticket.profile.name(), pod, node),
            failure -> {
              placement.unreserve();
              if (tickets.containsKey(pod.uid())) {
                ticket.placement = null;
                cluster.removePod(pod.uid());
                failWith(ticket, failure);
                planTurn();
              }
            });
  }

  private Future<Void> bind(Placement placement, String node, boolean inOrder) {
    bindings++;
    Future<Void> earlier = inOrder ? lastOrderedBinding.get(node) : null;
    Future<Void> binding =
        earlier == null ? placement.bind() : earlier.transform(ended -> placement.bind());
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

  private void failWith(Ticket ticket, Throwable failure) {
    boolean refused = failure instanceof Placement.Refusal;
    if (!refused && ticket.failures == 0 && !(failure.getCause() instanceof ApiException)) {
      LOG.warn("cannot schedule {}: {}", ticket.pod, failure.getMessage());
    }
    LOG.debug("the attempt of {} failed", ticket.pod, failure);
    report(
        ticket,
        refused ? Setback.UNSCHEDULABLE : Setback.ERROR,
        requireNonNullElse(failure.getMessage(), failure.toString()));
    queue.delay(ticket);
  }

  private void report(Ticket ticket, String reason, String message) {
    queue.countFailure(ticket);
    ticket.setback = new Setback(reason, message, nominationOf(ticket));
    outbox.failed(ticket.profile.name(), ticket.pod, ticket.setback);
  }

  private String nominationOf(Ticket ticket) {
    return cluster.nomination(ticket.pod.uid()).map(NodeView::name).orElse("");
  }

  /**
   * Moves a pod's nomination, or drops it if the name is empty. The room that it leaves may help
   * other pods.
   */
  private void nominate(Ticket ticket, String node) {
    Optional<NodeState> left =
        cluster.nomination(ticket.pod.uid()).filter(before -> !before.name().equals(node));
    cluster.dropNomination(ticket.pod.uid());
    if (!node.isEmpty()) {
      cluster.nominate(ticket.pod, node);
    }
    left.ifPresent(
        before -> queue.helpedBy(new Change.PodRemoved(ticket.pod, before)).forEach(this::enqueue));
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
      for (Enabled<Observer> observer : profile.observers()) {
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
