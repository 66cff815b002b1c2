package io.hollowmark.controllers.nodes;

import static java.util.Objects.requireNonNull;

import io.hollowmark.client.ApiException;
import io.hollowmark.client.informer.Informer;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.controllers.queue.ControllerClient;
import io.hollowmark.controllers.queue.InformerTransforms;
import io.hollowmark.controllers.queue.QueueOptions;
import io.hollowmark.controllers.queue.Reconciler;
import io.hollowmark.controllers.queue.WorkQueue;
import io.hollowmark.controllers.queue.WorkQueues;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Nodes;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.runtime.loop.Future;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Marks a node Unknown when its Lease and status fall silent, keeps its taints true to its
 * conditions, and marks the pods of an unhealthy node not Ready. NoSchedule taints follow a change
 * at once. All else waits for the monitor, which runs every 5 s.
 */
public final class NodeLifecycleController implements Reconciler<Node> {
  private static final int WORKERS = 8;
  private static final Duration MONITOR_PERIOD = Duration.ofSeconds(5);
  private static final Duration STARTUP_GRACE = Duration.ofMinutes(1);

  private final Duration grace;
  private final ControllerClient client;
  private final Informer<Node> nodes;
  private final Informer.Index<Pod> podsByNode;
  private final WorkQueue healthChecks;
  private final WorkQueue evictions;
  private final ZoneEvictionLimiter limiter = new ZoneEvictionLimiter();
  private final NodeHeartbeats heartbeats = new NodeHeartbeats();
  private final Set<String> registered = new LinkedHashSet<>();

  /** The nodes that are not Ready, or still evict. */
  private final Set<String> troubled = new LinkedHashSet<>();

  private boolean allDown;

  public NodeLifecycleController(
      Duration grace, InformerFactory informers, WorkQueues queues, ControllerClient client) {
    this.grace = grace;
    this.client = client;
    nodes = informers.of(Kinds.NODE);
    podsByNode = informers.of(Kinds.POD).index(InformerTransforms.POD_NODE);
    queues.forEach(QueueOptions.of("node", WORKERS), nodes, this);
    healthChecks = queues.create(QueueOptions.of("node health", WORKERS), nodes, this::checkHealth);
    evictions = queues.create(QueueOptions.of("node eviction", 1), key -> startEvictions());
    queues.every("node monitor", MONITOR_PERIOD, this::monitor);
    nodes.listen(this::nodeChanged);
    informers
        .of(Kinds.LEASE)
        .listen(
            (before, after) -> {
              if (after != null
                  && after.getMetadata().getNamespace().equals("kube-node-lease")
                  && (before == null || !before.getSpec().equals(after.getSpec()))
                  && nodes.get(after.getMetadata().getName()) != null) {
                heartbeats.beat(after.getMetadata().getName());
              }
            });
  }

  @Override
  public Future<?> reconcile(Node node) {
    return updateTaints(node, latest -> NodeTaints.withNoSchedule(latest, client.now()));
  }

  private void nodeChanged(@Nullable Node before, @Nullable Node after) {
    limiter.changed(before, after);
    String name = ObjectMetas.key(requireNonNull(after == null ? before : after));
    if (after != null && (!Nodes.ready(after) || NodeTaints.evicting(after))) {
      troubled.add(name);
    } else {
      troubled.remove(name);
    }
    if (after == null) {
      heartbeats.forget(name);
    } else if (before == null) {
      registered.add(name);
      heartbeats.beat(name);
    } else if (heartbeat(before) != heartbeat(after)
        || (Nodes.ready(after) && !Nodes.ready(before))) {
      heartbeats.beat(name);
    }
    if (limiter.nextAdmission().isPresent()
        && before != null
        && after != null
        && Nodes.ready(before)
        && silent(after)) {
      evictions.add("");
    }
  }

  private static long heartbeat(Node node) {
    return Nodes.condition(node, "Ready")
        .map(ready -> ready.getLastHeartbeatTime().getSeconds())
        .orElse(0L);
  }

  private boolean silent(Node node) {
    return heartbeats.silentSince(
        ObjectMetas.key(node),
        client.now().minus(Nodes.condition(node, "Ready").isPresent() ? grace : STARTUP_GRACE));
  }

  private Future<?> monitor() {
    registered.stream()
        .map(nodes::get)
        .filter(Objects::nonNull)
        .forEach(
            node ->
                client.normal(
                    Kinds.NODE,
                    node.getMetadata(),
                    "RegisteredNode",
                    "Node %1$s event: Registered Node %1$s in Controller"
                        .formatted(ObjectMetas.key(node))));
    registered.clear();
    if (allDown && !limiter.allDown()) {
      // The control plane was probably cut off, so every node gets a new grace period.
      nodes.all().forEach(node -> heartbeats.beat(ObjectMetas.key(node)));
    }
    allDown = limiter.allDown();
    heartbeats.look(client.now());
    heartbeats.silentSince(client.now().minus(grace)).forEach(healthChecks::add);
    troubled.forEach(healthChecks::add);
    evictions.add("");
    return Future.succeededFuture();
  }

  private Future<?> checkHealth(Node cached) {
    Node marked = silent(cached) ? NodeTaints.silent(cached, client.now()) : cached;
    return client
        .patchStatus(Kinds.NODE, cached, marked)
        .compose(
            written -> {
              String name = ObjectMetas.key(marked);
              if (Nodes.ready(cached) && !Nodes.ready(marked)) {
                client.normal(
                    Kinds.NODE,
                    marked.getMetadata(),
                    "NodeNotReady",
                    "Node " + name + " status is now: NodeNotReady");
              }
              List<Pod> stale =
                  NodeTaints.unhealthy(marked).isEmpty()
                      ? List.of()
                      : podsByNode.get(name).stream().filter(Pods::ready).toList();
              return updateTaints(
                      marked,
                      latest ->
                          NodeTaints.withNoExecute(
                              latest, NodeTaints.evicting(latest) && !allDown, client.now()))
                  .compose(tainted -> ControllerClient.inTurn(stale, this::markNotReady));
            });
  }

  private Future<?> startEvictions() {
    List<Node> admitted =
        limiter.admit(client.now()).stream().map(nodes::get).filter(Objects::nonNull).toList();
    limiter.nextAdmission().ifPresent(time -> evictions.addAt("", time));
    return ControllerClient.inTurn(
        admitted,
        node ->
            updateTaints(node, latest -> NodeTaints.withNoExecute(latest, true, client.now()))
                .onFailure(
                    failure ->
                        limiter.changed(
                            nodes.get(ObjectMetas.key(node)), nodes.get(ObjectMetas.key(node)))));
  }

  /**
   * As upstream, it reads the node before each change of its taints, which takes a request too, and
   * tries again if the node has changed meanwhile.
   */
  private Future<Void> updateTaints(Node cached, UnaryOperator<Node> change) {
    return change.apply(cached).getSpec().equals(cached.getSpec())
        ? Future.succeededFuture()
        : patchLatest(ObjectMetas.key(cached), change, 5);
  }

  private Future<Void> patchLatest(String name, UnaryOperator<Node> change, int attempts) {
    return client
        .api()
        .get(Kinds.NODE, "", name)
        .map(InformerTransforms::node)
        .compose(latest -> client.patch(Kinds.NODE, latest, change.apply(latest)).<Void>mapEmpty())
        .recover(
            failure ->
                ApiException.code(failure) == 409 && attempts > 1
                    ? patchLatest(name, change, attempts - 1)
                    : Future.failedFuture(failure))
        .recover(ApiException.ignoring(404));
  }

  private Future<?> markNotReady(Pod pod) {
    return client
        .setCondition(pod, "Ready", "False", "", "")
        .onSuccess(
            marked ->
                client.warning(Kinds.POD, pod.getMetadata(), "NodeNotReady", "Node is not ready"));
  }
}
