package io.hollowmark.controllers.nodes;

import static java.util.Objects.requireNonNull;

import io.hollowmark.client.informer.Informer;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.controllers.queue.ControllerClient;
import io.hollowmark.controllers.queue.InformerTransforms;
import io.hollowmark.controllers.queue.WorkQueue;
import io.hollowmark.controllers.queue.WorkQueues;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Nodes;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.runtime.Future;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Marks a node Unknown when its Lease and status fall silent, keeps its taints true to its
 * conditions, and marks the pods of an unhealthy node not Ready.
 */
public final class NodeLifecycleController {
  private static final Duration PERIOD = Duration.ofSeconds(5);
  private static final Duration STARTUP_GRACE = Duration.ofMinutes(1);

  private final Duration grace;
  private final ControllerClient client;
  private final Informer<Node> nodes;
  private final Informer.Index<Pod> podsByNode;
  private final WorkQueue queue;
  private final WorkQueue monitor;
  private final ZoneEvictionLimiter pace = new ZoneEvictionLimiter();

  /** When each node last gave a sign of life, by our clock: its own may be wrong. */
  private final Map<String, Long> lastHeartbeat = new LinkedHashMap<>();

  private final Set<String> admitted = new LinkedHashSet<>();
  private boolean allDown;

  public NodeLifecycleController(
      Duration grace, InformerFactory informers, WorkQueues queues, ControllerClient client) {
    this.grace = grace;
    this.client = client;
    nodes = informers.of(Kinds.NODE);
    podsByNode = informers.of(Kinds.POD).index(InformerTransforms.POD_NODE);
    queue = queues.forEach("node", nodes, this::reconcile);
    monitor = queues.create("node monitor", key -> monitor());
    monitor.add("");
    nodes.listen(
        (before, after) -> {
          if (after == null) {
            lastHeartbeat.remove(ObjectMetas.key(requireNonNull(before)));
            admitted.remove(ObjectMetas.key(before));
          } else if (before == null
              || heartbeat(before) != heartbeat(after)
              || (Nodes.ready(after) && !Nodes.ready(before))) {
            lastHeartbeat.put(ObjectMetas.key(after), nanos());
          }
        });
    informers
        .of(Kinds.LEASE)
        .listen(
            (before, after) -> {
              if (after != null
                  && after.getMetadata().getNamespace().equals("kube-node-lease")
                  && (before == null || !before.getSpec().equals(after.getSpec()))) {
                lastHeartbeat.replace(after.getMetadata().getName(), nanos());
              }
            });
  }

  private static long heartbeat(Node node) {
    return Nodes.condition(node, "Ready")
        .map(ready -> ready.getLastHeartbeatTime().getSeconds())
        .orElse(0L);
  }

  private long nanos() {
    return client.api().loop().nanos();
  }

  private boolean silent(Node node) {
    return nanos() - lastHeartbeat.getOrDefault(ObjectMetas.key(node), nanos())
        > (Nodes.condition(node, "Ready").isPresent() ? grace : STARTUP_GRACE).toNanos();
  }

  private Future<?> monitor() {
    monitor.addAfter("", PERIOD);
    allDown = ZoneEvictionLimiter.allDown(nodes.all());
    if (!allDown) {
      pace.admit(nodes.all(), client.now()).forEach(node -> admitted.add(ObjectMetas.key(node)));
    }
    nodes.all().stream()
        .filter(node -> !Nodes.ready(node) || silent(node))
        .forEach(node -> queue.add(ObjectMetas.key(node)));
    return Future.succeededFuture();
  }

  private Future<?> reconcile(Node node) {
    String name = node.getMetadata().getName();
    Node marked = silent(node) ? NodeHealth.silent(node, client.now()) : node;
    if (!marked.equals(node)) {
      return client
          .patchStatus(Kinds.NODE, node, marked)
          .onSuccess(
              written -> {
                if (Nodes.ready(node)) {
                  client.normal(
                      Kinds.NODE,
                      node.getMetadata(),
                      "NodeNotReady",
                      "Node " + name + " status is now: NodeNotReady");
                }
              });
    }
    boolean evict = (admitted.remove(name) || NodeHealth.evicting(node)) && !allDown;
    List<Pod> stale =
        NodeHealth.unhealthy(node).isEmpty()
            ? List.of()
            : podsByNode.get(name).stream().filter(Pods::ready).toList();
    return Future.join(
        client.patch(Kinds.NODE, node, NodeHealth.tainted(node, evict, client.now())),
        ControllerClient.each(stale, this::markNotReady));
  }

  private Future<?> markNotReady(Pod pod) {
    return client
        .setCondition(pod, "Ready", "False", "", "")
        .onSuccess(
            marked ->
                client.warning(Kinds.POD, pod.getMetadata(), "NodeNotReady", "Node is not ready"));
  }
}
